import { id, list, login, object, type Fields } from '../../core/state/snapshots/fields.js';
import { describeError } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import { counted } from '../../platform/text/counted.js';
import type { Config } from '../../runtime/config.js';
import { failed, ok, skipped, warning, type Finding } from './rules/check.js';
import { describePermissions, lackingPermissions, type Permission } from './rules/needs.js';
import { tryStep } from './time-limits.js';

const MAX_INSTALLATIONS = 100;
const MAX_REPOSITORIES = 10;
/** A cheap read that each permission guards. */
const PROBES = new Map([
  ['metadata', ''],
  ['pull_requests', '/pulls'],
  ['actions', '/actions/runs'],
  ['issues', '/issues'],
]);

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

/** GitHub does not list what a token may do, so this tries the reads. */
export async function checkTokenAccess(
  config: Config,
  github: GitHub,
  needed: Permission[],
): Promise<Finding> {
  const names = config.settings.repositories.slice(0, MAX_REPOSITORIES);
  if (names.length === 0)
    return skipped(
      "A token's permissions can only be tried, and `repositories` lists none to try them on.",
    );
  const probes = names.flatMap((fullName) =>
    needed
      .filter(({ name }) => PROBES.has(name))
      .map(async ({ name }) => {
        const { request } = github.as({ kind: 'repository', fullName }, { priority: 'essential' });
        const read = () =>
          request(`GET /repos/${fullName}${PROBES.get(name) ?? ''}`, { per_page: 1 });
        const answer = await tryStep('GitHub', read);
        return 'error' in answer ? [{ what: `${name} of ${fullName}`, error: answer.error }] : [];
      }),
  );
  const failures = (await Promise.all(probes)).flat();
  const refused = failures.filter(({ error }) => isRefusal(error)).map(({ what }) => what);
  if (refused.length > 0) {
    return failed(
      `The token cannot read ${refused.join(', ')}.`,
      'Check the spelling in `repositories`, and give the token read access to those, with SSO if the organization asks for it.',
    );
  }
  if (failures[0]) return skipped(`${describeError(failures[0].error)}.`);
  const reads = `The token can read ${names.join(', ')}.`;
  const writes = needed.filter(({ level }) => level === 'write');
  return writes.length === 0
    ? ok(reads)
    : skipped(`${reads} Only a write would show whether it has ${describePermissions(writes)}.`);
}
