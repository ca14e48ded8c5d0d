import { REPAIR_EVENT } from '../../../core/outbox/rules/destination.js';
import type { Fields } from '../../../core/state/snapshots/fields.js';
import { failed, ok, type Finding } from './check.js';

/** What the settings have Hookwarden do. */
export interface Usage {
  /** The workers that get a loop. */
  workers: string[];
  rerunCancelled: boolean;
  redelivers: boolean;
  hasRepositoryHooks: boolean;
  hasOrganizationHooks: boolean;
  destinations: { name: string; events: string[] }[];
  bots?: { name: string; permissions: Record<string, string>; wakeOn: string[] }[];
}

export interface Need {
  name: string;
  /** Who needs it. */
  by: string;
}
export type Permission = Need & { level: string };

const REAPERS = ['stale-queued-jobs', 'stale-claims', 'orphaned-runners'];
const LEVELS: unknown[] = ['read', 'write', 'admin'];
/** No one subscribes to these. */
const UNASKED_EVENTS = [
  '*',
  REPAIR_EVENT,
  'ping',
  'installation',
  'installation_repositories',
  'github_app_authorization',
  'marketplace_purchase',
];

const firstOf = ({ workers }: Usage, ...names: string[]) =>
  names.find((name) => workers.includes(name));

export function neededPermissions(usage: Usage): Permission[] {
  const rerun = usage.rerunCancelled && 'rerunCancelled';
  const hooks = usage.redelivers ? 'write' : 'read';
  const { bots = [] } = usage;
  const bot = bots[0] && `the bot ${bots[0].name}`;
  const all: [string, Permission['level'], string | false | undefined][] = [
    ['metadata', 'read', 'every request'],
    ['pull_requests', 'read', 'the table of pull requests'],
    ['actions', rerun ? 'write' : 'read', rerun || firstOf(usage, 'maintenance', ...REAPERS)],
    ['contents', 'read', rerun],
    ['issues', 'read', firstOf(usage, 'issue-poller', 'issue-explainer')],
    ['repository_hooks', hooks, usage.hasRepositoryHooks && 'workers.hooks.sources'],
    ['organization_hooks', hooks, usage.hasOrganizationHooks && 'workers.hooks.sources'],
    ['checks', 'read', bot],
    ['statuses', 'read', bot],
    ...bots.flatMap(({ name, permissions }) =>
      Object.entries(permissions).map(([permission, level]): [string, string, string] => [
        permission,
        level,
        `the bot ${name}`,
      ]),
    ),
  ];
  return all.flatMap(([name, level, by]) => (by ? { name, level, by } : []));
}

export function neededEvents(usage: Usage): Need[] {
  const all: [string, string | undefined][] = [
    ...usage.destinations.flatMap(({ name, events }) =>
      events.map((event): [string, string] => [
        event.replace(/\..*/, ''),
        `the destination ${name}`,
      ]),
    ),
    ...(usage.bots ?? []).flatMap(({ name, wakeOn }) =>
      [
        'check_run',
        'status',
        'pull_request_review',
        ...(wakeOn.includes('comments') ? ['issue_comment', 'pull_request_review_comment'] : []),
        ...(wakeOn.includes('base') ? ['push'] : []),
      ].map((event): [string, string] => [event, `the bot ${name}`]),
    ),
    ['pull_request', 'the table of pull requests'],
    ['workflow_run', firstOf(usage, 'maintenance')],
    ['workflow_job', firstOf(usage, ...REAPERS)],
  ];
  const needs = all.flatMap(([name, by]) =>
    by && !UNASKED_EVENTS.includes(name) ? { name, by } : [],
  );
  return [...new Map(needs.map((need) => [need.name, need])).values()];
}

export function lackingPermissions(needed: Permission[], granted: Fields): Permission[] {
  return needed.filter(({ name, level }) => LEVELS.indexOf(granted[name]) < LEVELS.indexOf(level));
}

export const describePermissions = (permissions: Permission[]) =>
  permissions.map(({ name, level, by }) => `${name}: ${level} (for ${by})`).join(', ');

export function judgePermissions(needed: Permission[], granted: Fields): Finding {
  const lacking = lackingPermissions(needed, granted);
  return lacking.length === 0
    ? ok(`The App has ${needed.map(({ name, level }) => `${name}: ${level}`).join(', ')}.`)
    : failed(
        `The App lacks ${describePermissions(lacking)}.`,
        'Grant that under "Permissions & events" in the App\'s settings, then accept the change on each installation.',
      );
}

export function judgeEvents(needed: Need[], subscribed: unknown[], where: string): Finding {
  const lacking = needed.filter(
    ({ name }) => !subscribed.includes(name) && !subscribed.includes('*'),
  );
  return lacking.length === 0
    ? ok(`GitHub sends ${needed.map(({ name }) => name).join(', ')}.`)
    : failed(
        `GitHub does not send ${lacking.map(({ name, by }) => `${name} (for ${by})`).join(', ')}.`,
        `Subscribe ${where}, then run \`hookwarden backfill\` for what was never sent.`,
      );
}
