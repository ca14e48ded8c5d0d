import type { AdminParts } from '../../../core/feature.js';
import { pause } from '../../../platform/deadline.js';
import { MINUTE, SECOND } from '../../../platform/duration.js';
import { RateLimitedError } from '../../../platform/github/errors.js';
import { pauseRequests, refuseIfPaused } from '../../../platform/github/pauses.js';
import { readOnly } from '../../../platform/github/permissions.js';
import { countWrite } from '../../../platform/github/write-limits.js';
import { Problem } from '../../../platform/http/problem.js';
import { recordRead } from '../calls/record-read.js';
import { KINDS } from '../subjects/kinds.js';
import { refreshSubject } from '../subjects/refresh.js';
import { ACCESS_FIX } from '../subjects/rules/refusal.js';
import { explaining, UNKNOWN_REPOSITORY, whileLeased } from './claim-route.js';
import { digestOf } from './rules/given.js';
import type { Held, LeasedRow } from './store/claims.js';
import { noteRefreshed, noteRequest } from './store/leases.js';

/** A write waits out the limit of a minute, since a handler that is repeated may not get further. */
const MAX_WRITE_WAIT_MS = 70 * SECOND;

/** Half of what a token has left at the least. */
const USABLE_FOR_MS = 5 * MINUTE;

function nameOf({ repository }: LeasedRow): string {
  if (repository !== null) return repository;
  throw new Problem(422, UNKNOWN_REPOSITORY);
}

/** What a server process asks of GitHub for a bot. The App's key never leaves it. */
export function createGitHubAccess(parts: Pick<AdminParts, 'db' | 'config' | 'github'>) {
  const { db } = parts;

  async function awaitWriteTurn(limit: string): Promise<void> {
    const untilMs = Date.now() + MAX_WRITE_WAIT_MS;
    for (;;) {
      try {
        await countWrite(db, limit, parts.config.settings.github.writeLimits);
        return;
      } catch (error) {
        if (!(error instanceof RateLimitedError) || Date.now() + error.retryAfterMs > untilMs)
          throw error;
        await pause(error.retryAfterMs);
      }
    }
  }

  /** The bot's installation token, or why it has none. `limit` names the rate limit that its requests count against. */
  async function credentialsOf(row: LeasedRow, bot: string) {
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
        only: {
          permissions: row.dryRun ? readOnly(row.permissions) : row.permissions,
          repositoryIds: [row.repositoryId ?? '0'],
        },
      })
      .catch(
        explaining(
          `Check with \`hookwarden doctor\` that the App is installed there, and has the permissions of ${bot}.`,
        ),
      );
    return { limit: name, token };
  }

  async function refresh(held: Held, row: LeasedRow) {
    const repository = { ...row, repository: nameOf(row), repositoryId: String(row.repositoryId) };
    const subject = { kind: row.kind, id: held.id };
    const state = await refreshSubject(
      { ...parts, repository, isSweep: false },
      subject,
      held.name,
    ).catch(explaining(ACCESS_FIX));
    await noteRequest(db, held, {});
    if (state)
      await noteRefreshed(db, held, { headSha: state.headSha, digest: digestOf(state.decisive) });
    return state && { ...state.state, ...KINDS[row.kind].ofEvents?.(row.events) };
  }

  return {
    refresh: (held: Held) =>
      whileLeased(db, held, (row) =>
        recordRead(db, held, { name: 'refresh', input: {} }, refresh(held, row)),
      ),

    /** A caller that does not say whether it will write may, but is not paced. */
    token: (held: Held, isWrite: boolean | undefined) =>
      whileLeased(db, held, async (row) => {
        const { limit, token, whyNone } = await credentialsOf(row, held.name);
        // Not 422, after which an SDK that knows of no dry run would write with its `githubToken`.
        if (row.dryRun && (isWrite ?? token === undefined))
          throw new Problem(
            403,
            `${held.name} is a dry run, and may not write. Use the latest SDK, which records a write in place of sending it.`,
          );
        await refuseIfPaused(db, limit);
        if (isWrite) await awaitWriteTurn(limit);
        await noteRequest(db, held, { isWrite: isWrite ?? !row.dryRun });
        if (token !== undefined) return { token, usableForMs: USABLE_FOR_MS };
        throw new Problem(422, `${whyNone}, or give bots.run a \`githubToken\`.`);
      }),

    /** `wasRefused` is false for a request that got through, and used the last of the quota. */
    pause: (held: Held, waitMs: number, wasRefused: boolean) =>
      whileLeased(db, held, async (row) => {
        await pauseRequests(db, (await credentialsOf(row, held.name)).limit, waitMs);
        if (wasRefused) await noteRequest(db, held, { limitedMs: waitMs });
        return {};
      }),
  };
}
