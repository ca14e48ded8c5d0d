import { REPAIR_EVENT } from '../../../core/outbox/rules/destination.js';
import type { Fields } from '../../../core/state/snapshots/fields.js';
import { failed, ok, warning, type Finding } from './check.js';

/** What the settings have Hookwarden do. */
export interface Usage {
  /** The workers that get a loop. */
  workers: string[];
  rerunCancelled: boolean;
  redelivers: boolean;
  hasRepositoryHooks: boolean;
  hasOrganizationHooks: boolean;
  destinations: { name: string; events: string[] }[];
  bots?: { name: string; permissions: Record<string, string> }[];
}

export interface Need {
  name: string;
  /** Who needs it. */
  by: string;
  /** The first release did without it, so its lack is only a warning. */
  isOptional?: boolean;
}
export type Permission = Need & { level: string };

const REAPERS = ['stale-queued-jobs', 'stale-claims', 'orphaned-runners'];
const LEVELS: unknown[] = ['read', 'write', 'admin'];
/** No one subscribes to these. */
export const UNASKED_EVENTS = [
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
    ['actions', 'read', bot],
    ...bots.flatMap(({ name, permissions }) =>
      Object.entries(permissions).map(([permission, level]): [string, string, string] => [
        permission,
        level,
        `the bot ${name}`,
      ]),
    ),
  ];
  const needs = all.flatMap(([name, level, by]) => (by ? { name, level, by } : []));
  const isSame = (a: Permission, b: Permission) => a.name === b.name && a.level === b.level;
  return needs.filter((need) => needs.find((other) => isSame(need, other)) === need);
}

/** Each event that feeds a table or wakes a bot, with what it is for. */
const USED_EVENTS = {
  workflow_run: 'the table of runs',
  workflow_job: 'the table of jobs',
  issues: 'the table of issues',
  check_run: "named bots' checks",
  status: "named bots' checks",
  pull_request_review: "named bots' reviews",
  issue_comment: 'waking named bots',
  pull_request_review_comment: 'waking named bots',
  push: 'waking named bots',
  repository: 'renamed repositories',
  label: 'renamed labels',
  installation_target: 'renamed accounts',
};

/** What `app create` subscribes to, and `doctor` looks for. */
export function neededEvents(usage: Usage): Need[] {
  const required: [string, string | undefined][] = [
    ...usage.destinations.flatMap(({ name, events }) =>
      events.map((event): [string, string] => [
        event.replace(/\..*/, ''),
        `the destination ${name}`,
      ]),
    ),
    ['pull_request', 'the table of pull requests'],
    ['workflow_run', firstOf(usage, 'maintenance')],
    ['workflow_job', firstOf(usage, ...REAPERS)],
  ];
  const needs = new Map<string, Need>();
  for (const [name, by] of required)
    if (by && !UNASKED_EVENTS.includes(name)) needs.set(name, { name, by });
  for (const [name, by] of Object.entries(USED_EVENTS))
    if (!needs.has(name)) needs.set(name, { name, by, isOptional: true });
  return [...needs.values()];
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
  if (lacking.length === 0) return ok(`GitHub sends ${needed.map(({ name }) => name).join(', ')}.`);
  const required = lacking.filter(({ isOptional }) => !isOptional);
  const named = required.length > 0 ? required : lacking;
  return (required.length > 0 ? failed : warning)(
    `GitHub does not send ${named.map(({ name, by }) => `${name} (for ${by})`).join(', ')}.`,
    `Subscribe ${where}, then run \`hookwarden backfill\` for what was never sent.`,
  );
}
