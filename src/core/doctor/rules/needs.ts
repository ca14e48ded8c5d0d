import { REPAIR_EVENT } from '../../deliveries/rules/repair-event.js';
import type { Fields } from '../../state/snapshots/fields.js';
import { failed, ok, warning, type Finding } from './finding.js';

export interface Need {
  name: string;
  /** Who needs it. */
  by: string;
  /** Its lack is only a warning. */
  isOptional?: boolean;
}
export type Permission = Need & { level: string };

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

export interface Needs {
  permissions?: Permission[];
  events?: Need[];
}

/** Nothing, if nobody needs them. */
export const neededBy = (
  by: string | false | undefined,
  levels: Record<string, string>,
): Permission[] => (by ? Object.entries(levels).map(([name, level]) => ({ name, level, by })) : []);

/** From each event's name and what it is for. */
export const usefulEvents = (uses: Record<string, string>): Need[] =>
  Object.entries(uses).map(([name, by]) => ({ name, by, isOptional: true }));

/** Each permission at each level once, and each event once. What is required goes first. */
export function uniteNeeds(all: Needs[]): Required<Needs> {
  const firstOfEach = <Item>(items: Item[], keyOf: (item: Item) => string) =>
    items.filter((item) => items.find((other) => keyOf(other) === keyOf(item)) === item);
  const events = all
    .flatMap(({ events = [] }) => events)
    .filter(({ name }) => !UNASKED_EVENTS.includes(name))
    .sort((a, b) => Number(a.isOptional ?? false) - Number(b.isOptional ?? false));
  return {
    permissions: firstOfEach(
      all.flatMap(({ permissions = [] }) => permissions),
      ({ name, level }) => `${name} ${level}`,
    ),
    events: firstOfEach(events, ({ name }) => name),
  };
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
