import pMap from 'p-map';
import { repositoryName, answeredRepository } from '../../core/state/snapshots/repository.js';
import { findWatched, recordValidation } from '../../core/state/tables/watched-repositories.js';
import { ClassedError, classifyError, describeError, isOutage } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import { repositoryParameters } from '../../platform/github/parameters.js';
import type { PreflightDefinition } from '../../runtime/define-worker.js';
import type { Services } from '../../runtime/services.js';

/** Well under the 100 requests at a time that GitHub allows. */
const AT_A_TIME = 20;

/**
 * Checks that each repository exists and can be read. A failure counts only for one that has never
 * validated, where it is likely a typing mistake. For any other, its own loops report it.
 */
export const repositoryValidator: PreflightDefinition = {
  name: 'repository-validator',
  scope: 'repository',
  async check(services, names, signal) {
    const { db, github, log } = services;
    if (!github) {
      log.warn('the repositories were not validated, since there are no GitHub credentials');
      return;
    }
    const known = new Set((await findWatched(db, names)).map(({ name }) => name));
    const failures = new Map<string, unknown>();
    let unreachable: unknown;

    async function validateOne(name: string) {
      // Each request to a GitHub that hangs would take its whole deadline.
      const error =
        unreachable ??
        (await validate({ ...services, github: github as GitHub }, name, signal).catch(
          (thrown: unknown) => thrown,
        ));
      if (error === undefined) return;
      if (classifyError(error).errorClass === 'network') unreachable = error;
      if (known.has(name))
        log.warn(
          { repository: name, err: error },
          'a repository that validated before does not now',
        );
      else failures.set(name, error);
    }
    const newFirst = names.toSorted((a, b) => Number(known.has(a)) - Number(known.has(b)));
    await pMap(newFirst, validateOne, { concurrency: AT_A_TIME, signal });

    const fatal = [...failures].filter(([, error]) => !isOutage(classifyError(error).errorClass));
    if (fatal.length > 0) throw new ClassedError('unknown', describeRefusals(fatal, github.kind));
    if (failures.size > 0) throw [...failures.values()][0];
  },
};

async function validate(
  { db, github, log }: Services & { github: GitHub },
  name: string,
  signal: AbortSignal,
): Promise<undefined> {
  const octokit = github.as(
    { kind: 'repository', fullName: name },
    { priority: 'essential', signal },
  );
  const { data } = await octokit.rest.repos.get(repositoryParameters(name));
  const renamed = repositoryName(data)?.toLowerCase() !== name;
  const repository = answeredRepository(data);
  if (!repository) throw new Error('The answer is not a repository. Check GITHUB_API_URL');
  await recordValidation(db, name, repository);
  const now = `${repository.owner}/${repository.name}`;
  if (renamed) {
    log.warn(
      { repository: name, renamed_to: now },
      `${name} was renamed to ${now}, and is followed. Update it in the settings.`,
    );
  }
  return undefined;
}

function describeRefusals(failures: [string, unknown][], kind: GitHub['kind']): string {
  const access =
    kind === 'app' ? 'that the App is installed on it' : 'that GITHUB_TOKEN may read it';
  const fixOf = (error: unknown) => {
    if (isRefusal(error, 401))
      return `GitHub refused the credentials (401). Check ${kind === 'app' ? "GITHUB_APP_ID and the App's key" : 'GITHUB_TOKEN'}.`;
    if (isRefusal(error, 403))
      return `GitHub forbids reading it (403). Check ${access}, and any SSO or IP rule of its organization.`;
    if (isRefusal(error, 404))
      return `GitHub does not show it (404). Check the spelling in \`repositories\`, and ${access}.`;
    return `${describeError(error)}.`;
  };
  const byFix = new Map<string, string[]>();
  for (const [name, error] of failures)
    byFix.set(fixOf(error), [...(byFix.get(fixOf(error)) ?? []), name]);
  return [...byFix].map(([fix, names]) => `${names.sort().join(', ')}: ${fix}`).join('\n');
}
