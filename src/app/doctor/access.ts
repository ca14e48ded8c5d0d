import { failed, ok, skipped, warning, type Finding } from '../../core/doctor/rules/finding.js';
import {
  describePermissions,
  lackingPermissions,
  type Permission,
} from '../../core/doctor/rules/needs.js';
import { tryStep } from '../../core/doctor/time-limits.js';
import { id, list, login, object, type Fields } from '../../core/state/snapshots/fields.js';
import { describeError } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import type { Sql } from '../../platform/postgres/database.js';
import { counted } from '../../platform/text/counted.js';
import type { Config } from '../../runtime/config.js';

const MAX_INSTALLATIONS = 100;
const MAX_REPOSITORIES = 10;
/** A cheap read that each permission guards. */
const PROBES = new Map([
  ['metadata', ''],
  ['pull_requests', '/pulls'],
  ['actions', '/actions/runs'],
  ['issues', '/issues'],
  ['checks', '/commits/{ref}/check-runs'],
  ['statuses', '/commits/{ref}/status'],
]);
/** These are tried before there is a bot too, since a fine-grained token can never be given the first. */
const FOR_BOTS = ['checks', 'statuses'];
const CHECKS_FIX =
  'A fine-grained token cannot read check runs. Named bots need a GitHub App, or a classic token.';

/** A permission that the App adds counts only once an installation's owner has accepted it. */
export async function checkInstallations(
  github: GitHub,
  needed: Permission[],
  asked: Fields,
): Promise<Finding> {
  const { rest } = github.as({ kind: 'app' }, { priority: 'essential' });
  const answer = await tryStep('GitHub', () =>
    rest.apps.listInstallations({ per_page: MAX_INSTALLATIONS }),
  );
  if ('error' in answer) return skipped(`${describeError(answer.error)}.`);
  const all = list(answer.value.data).map(object);
  if (all.length === 0)
    return failed(
      'The App is installed nowhere.',
      'Install it on your repositories, under "Install App" in its settings.',
    );

  const accounts = (some: Fields[]) => some.map((it) => login(it.account) ?? id(it.id)).join(', ');
  const notAsked = lackingPermissions(needed, asked);
  const acceptable = needed.filter((need) => !notAsked.includes(need));
  const lacks = (it: Fields) => lackingPermissions(acceptable, object(it.permissions));
  const behind = all.filter((it) => lacks(it).length > 0);
  if (behind.length > 0) {
    return failed(
      `Not yet accepted by ${accounts(behind)}: ${describePermissions([...new Set(behind.flatMap(lacks))])}.`,
      "Have an owner of that account accept the App's request, in the installation's settings.",
    );
  }
  const suspended = all.filter((it) => it.suspended_at != null);
  if (suspended.length > 0) {
    return (suspended.length === all.length ? failed : warning)(
      `The App is suspended on ${accounts(suspended)}, and gets no events from there.`,
      "Unsuspend it in the installation's settings.",
    );
  }
  const uncheckedNote = all.length === MAX_INSTALLATIONS ? ' Any others were not checked.' : '';
  return ok(
    `${counted(all.length, 'installation')}, active and with the App's permissions.${uncheckedNote}`,
  );
}

/** Those of the settings, or else those that events have come from. */
export async function repositoriesToTry({ settings }: Config, sql: Sql | undefined) {
  const known = await sql
    ?.query<{ name: string; ref: string | null }>(
      `SELECT lower(full_name) AS name, default_branch AS ref FROM github_repositories WHERE NOT deleted
       ORDER BY lower(full_name) = ANY($1) DESC, updated_at DESC LIMIT ${MAX_REPOSITORIES}`,
      [settings.repositories],
    )
    .catch(() => undefined);
  const refs = new Map(known?.map(({ name, ref }) => [name, ref]));
  const names = settings.repositories.length > 0 ? settings.repositories : [...refs.keys()];
  return names.slice(0, MAX_REPOSITORIES).map((name) => ({ name, ref: refs.get(name) ?? 'HEAD' }));
}

/** GitHub does not list what a token may do, so this tries the reads. */
export async function checkTokenAccess(
  repositories: { name: string; ref: string }[],
  github: GitHub,
  needed: Permission[],
): Promise<Finding> {
  const names = repositories.map(({ name }) => name);
  if (names.length === 0)
    return skipped(
      "A token's permissions can only be tried, and `repositories` lists none to try them on.",
    );
  const isNeeded = (name: string) => needed.some((need) => need.name === name);
  const probes = repositories.flatMap(({ name: fullName, ref }) =>
    [...PROBES]
      .filter(([name]) => isNeeded(name) || FOR_BOTS.includes(name))
      .map(async ([name, path]) => {
        const { request } = github.as({ kind: 'repository', fullName }, { priority: 'essential' });
        const read = () =>
          request(`GET /repos/${fullName}${path}`, {
            per_page: 1,
            ...(FOR_BOTS.includes(name) && { ref }),
          });
        const answer = await tryStep('GitHub', read);
        // An empty repository has no commit to ask about.
        return 'error' in answer && !isRefusal(answer.error, 409, 422)
          ? [{ name, what: `${name} of ${fullName}`, error: answer.error }]
          : [];
      }),
  );
  const failures = (await Promise.all(probes)).flat();
  const refused = failures.filter(({ error }) => isRefusal(error));
  const lacking = refused.filter(({ name }) => isNeeded(name));
  if (refused.length > 0) {
    const named = lacking.length > 0 ? lacking : refused;
    return (lacking.length > 0 ? failed : warning)(
      `The token cannot read ${named.map(({ what }) => what).join(', ')}.`,
      named.every(({ name }) => name === 'checks')
        ? CHECKS_FIX
        : 'Check the spelling in `repositories`, and give the token read access to those, with SSO if the organization asks for it.',
    );
  }
  if (failures[0]) return skipped(`${describeError(failures[0].error)}.`);
  const reads = `The token can read ${names.join(', ')}.`;
  const writes = needed.filter(({ level }) => level === 'write');
  return writes.length === 0
    ? ok(reads)
    : skipped(`${reads} Only a write would show whether it has ${describePermissions(writes)}.`);
}
