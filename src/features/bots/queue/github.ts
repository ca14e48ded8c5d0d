import type { PullRequestState } from '../../../contracts/bots.js';
import type { AdminParts } from '../../../core/feature.js';
import { UnusablePayload } from '../../../core/state/snapshots/fields.js';
import { MINUTE } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal, RateLimitedError } from '../../../platform/github/errors.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import { pauseRequests, refuseIfPaused } from '../../../platform/github/pauses.js';
import { Problem } from '../../../platform/http/problem.js';
import { KINDS } from '../subjects/kinds.js';
import { ACCESS_FIX } from '../subjects/rules/refusal.js';
import { findLeased, type Held } from './store/claims.js';
import { noteRequest } from './store/leases.js';

type Row = NonNullable<Awaited<ReturnType<typeof findLeased>>>;

/** Half of what a token has left at the least. */
const USABLE_FOR_MS = 5 * MINUTE;

/** A refusal of GitHub's is no fault of the request, and must not pass for a lost lease. */
const explaining =
  (fix: string) =>
  (error: unknown): never => {
    if (!isRefusal(error) && !(error instanceof UnusablePayload)) throw error;
    throw new Problem(424, `${describeError(error)}. ${fix}`);
  };

function nameOf({ repository }: Row): string {
  if (repository !== null) return repository;
  throw new Problem(422, "The subject's repository is not known. Any event from it fixes that.");
}

/** What a server process asks of GitHub for a bot. The App's key never leaves it. */
export function createGitHubAccess(parts: Pick<AdminParts, 'db' | 'config' | 'github'>) {
  const { db } = parts;

  /** Gives nothing if the token holds nothing. A rate limit makes the call come back after it. */
  async function forClaim<Answer>(held: Held, work: (row: Row) => Promise<Answer>) {
    const row = await findLeased(db, held);
    try {
      return row && (await work(row));
    } catch (error) {
      if (!(error instanceof RateLimitedError)) throw error;
      await noteRequest(db, held, { limitedMs: error.retryAfterMs });
      throw new Problem(429, `${error.message}. The call is repeated then.`, error.retryAfterMs);
    }
  }

  /** The bot's installation token, or why it has none. `limit` names the rate limit that its requests count against. */
  async function credentialsOf(row: Row, bot: string) {
    const github = await parts.github();
    const limit = `the token of ${bot}`;
    if (github?.kind !== 'app')
      return {
        limit,
        whyNone: 'Hookwarden has no GitHub App, so it cannot issue a token. Set one up',
      };
    // Asked for with no permissions, a token would have all of the App's.
    if (Object.keys(row.permissions).length === 0)
      return {
        limit,
        whyNone: `${bot} has no permissions. Run \`hookwarden bots update ${bot} --permission …\``,
      };
    const { name, token } = await github
      .identify({
        kind: 'repository',
        fullName: nameOf(row),
        installationId: row.installationId,
        only: { permissions: row.permissions, repositoryIds: [row.repositoryId ?? '0'] },
      })
      .catch(
        explaining(
          `Check with \`hookwarden doctor\` that the App is installed there, and has the permissions of ${bot}.`,
        ),
      );
    return { limit: name, token };
  }

  return {
    refresh: (held: Held) =>
      forClaim(held, async (row) => {
        const github = await parts.github();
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
        const asking = {
          rest,
          at: repositoryParameters(fullName),
          id: held.id,
          askedBy: held.name,
        };
        const state = await KINDS[row.kind].refresh(parts, asking).catch(explaining(ACCESS_FIX));
        await noteRequest(db, held, {});
        return state as PullRequestState | undefined;
      }),

    token: (held: Held, isWrite: boolean) =>
      forClaim(held, async (row) => {
        const { limit, token, whyNone } = await credentialsOf(row, held.name);
        await refuseIfPaused(db, limit);
        await noteRequest(db, held, { isWrite });
        if (token !== undefined) return { token, usableForMs: USABLE_FOR_MS };
        throw new Problem(422, `${whyNone}, or give bots.run a \`githubToken\`.`);
      }),

    /** `wasRefused` is false for a request that got through, and used the last of the quota. */
    pause: (held: Held, waitMs: number, wasRefused: boolean) =>
      forClaim(held, async (row) => {
        await pauseRequests(db, (await credentialsOf(row, held.name)).limit, waitMs);
        if (wasRefused) await noteRequest(db, held, { limitedMs: waitMs });
        return {};
      }),
  };
}
