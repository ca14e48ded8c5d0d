import type { AdminParts } from '../../../core/feature.js';
import { fetchPullRequest, storePullRequest } from '../../../core/repairs/pull-request-sync.js';
import { UnusablePayload } from '../../../core/state/snapshots/fields.js';
import { MINUTE } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import type { GitHub } from '../../../platform/github/client.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { createCache, TOKEN_TTL_MS } from '../../../platform/github/cache.js';
import { idParameter, repositoryParameters } from '../../../platform/github/parameters.js';
import { Problem } from '../../../platform/http/problem.js';
import type { findLeased } from './store/claims.js';
import { readStates } from './store/state.js';

type Row = NonNullable<Awaited<ReturnType<typeof findLeased>>>;

/** A token lasts an hour, and is handed out for 50 min of it. */
const USABLE_FOR_MS = 5 * MINUTE;

/** A refusal of GitHub's is no fault of the request, and must not pass for a lost lease. */
const explaining =
  (fix: string) =>
  (error: unknown): never => {
    if (!isRefusal(error) && !(error instanceof UnusablePayload)) throw error;
    throw new Problem(424, `${describeError(error)}. ${fix}`);
  };

/** What a server process asks of GitHub for a bot. The App's key never leaves it. */
export function createGitHubAccess({ db, config }: Pick<AdminParts, 'db' | 'config'>) {
  const tokens = createCache<string>(TOKEN_TTL_MS);
  let opening: Promise<GitHub | null> | undefined;
  const open = () =>
    (opening ??= import('../../../platform/github/client.js').then(({ openGitHub }) =>
      openGitHub(config.env, config.settings.github),
    ));

  function nameOf({ repository }: Row): string {
    if (repository !== null) return repository;
    throw new Problem(
      422,
      "The pull request's repository is not known. Any event from it fixes that.",
    );
  }

  return {
    async refresh(row: Row, bot: string) {
      const github = await open();
      if (!github)
        throw new Problem(
          422,
          'refresh() needs GitHub credentials. Give the server GITHUB_APP_ID and its key, or GITHUB_TOKEN.',
        );
      const fullName = nameOf(row);
      const { rest } = github.as(
        { kind: 'repository', fullName, installationId: row.installationId },
        { priority: 'essential' },
      );
      const answer = await fetchPullRequest(rest, repositoryParameters(fullName), row).catch(
        explaining(
          'Check with `hookwarden doctor` that the credentials may read pull requests, checks and commit statuses.',
        ),
      );
      await storePullRequest(db, row, answer, bot);
      const state = (await readStates(db, [row.id], null)).get(row.id);
      // GitHub has just been asked, whatever is still being read or recovered.
      return state && { ...state, complete: true };
    },

    async token(row: Row, bot: string) {
      const github = await open();
      if (github?.kind !== 'app')
        throw new Problem(
          422,
          'Hookwarden has no GitHub App, so it cannot issue a token. Set one up, or give bots.run a `githubToken`.',
        );
      // Asked for with no permissions, a token would have all of the App's.
      if (Object.keys(row.permissions).length === 0)
        throw new Problem(
          422,
          `${bot} has no permissions. Run \`hookwarden bots add ${bot} --permission …\`, or give bots.run a \`githubToken\`.`,
        );
      const at = repositoryParameters(nameOf(row));
      const { apps } = github.as({ kind: 'tokens' }, { priority: 'essential' }).rest;
      const issue = async (installationId: string | null) => {
        const id = installationId ?? String((await apps.getRepoInstallation(at)).data.id);
        const request = {
          installation_id: idParameter(id),
          repositories: [at.repo],
          permissions: row.permissions,
        };
        return (await apps.createInstallationAccessToken(request)).data.token;
      };
      const token = await tokens
        .get(
          JSON.stringify([row.repositoryId, row.repository, row.installationId, row.permissions]),
          () =>
            issue(row.installationId).catch((error: unknown) => {
              // The App was installed anew since the last event that named an installation.
              if (isRefusal(error, 404) && row.installationId !== null) return issue(null);
              throw error;
            }),
        )
        .catch(
          explaining(
            `Check with \`hookwarden doctor\` that the App is installed there, and has the permissions of ${bot}.`,
          ),
        );
      return { token, usableForMs: USABLE_FOR_MS };
    },
  };
}
