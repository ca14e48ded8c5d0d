import pMap from 'p-map';
import type { PullRequestState } from '../../../../contracts/subjects.js';
import { fetchRole } from '../../../../core/repairs/permissions.js';
import { storePermissions, type User } from '../../../../core/state/tables/permissions.js';
import { withDeadline } from '../../../../platform/deadline.js';
import { SECOND } from '../../../../platform/duration.js';
import { hasCredentials } from '../../../../platform/github/options.js';
import { repositoryParameters } from '../../../../platform/github/parameters.js';
import type { StateParts } from '../kind.js';
import { standingChecks } from '../rules/checks.js';
import { countReviews } from './rules/reviews.js';
import { readStoredStates, type StoredState } from './store/state.js';

/** A claim waits this long for the reviewers' permissions. After that, they are bot-sync's to fetch. */
const LOOK_UP_MS = 2 * SECOND;
const LOOK_UPS_AT_ONCE = 8;
/** So that a repository that does not answer delays one claim, and not each. */
const RETRY_REPOSITORY_MS = 30 * SECOND;

export interface JudgedState
  extends PullRequestState, Pick<StoredState, 'hasPassingGap' | 'syncRefusal'> {
  /** It lacks what no column shows, so bot-sync must be told. */
  needsAsking: boolean;
  unknown: User[];
  areChecksAnswered: boolean;
}

/** What a bot is told of these pull requests, from the tables alone. */
export async function readStates(
  { db, config }: StateParts,
  ids: string[],
): Promise<JudgedState[]> {
  const { bots } = config.settings;
  const policy = { approvingApps: bots.approvingApps, hasCredentials: hasCredentials(config.env) };
  return (await readStoredStates(db, ids, bots)).map((stored) => {
    const { checks, isInDoubt } = standingChecks(stored);
    const reviews = countReviews(stored.reviews, policy);
    const needsAsking = (isInDoubt && !stored.areChecksAnswered) || reviews.unknown.length > 0;
    const complete = !stored.hasGap && !stored.hasPassingGap && !needsAsking;
    return { ...stored, checks, ...reviews, complete, needsAsking };
  });
}

/** As `readStates`, but it first asks GitHub for the permissions that are not known. */
export function createStateReader(parts: StateParts) {
  const asking = new Map<string, Promise<void>>();
  const failing = new Set<string | null>();

  async function lookUp({ pullRequest }: JudgedState, user: User): Promise<void> {
    const { repositoryId, repository: fullName, installationId } = pullRequest;
    const github = await parts.github();
    if (!github) return;
    const { rest } = github.as(
      { kind: 'repository', fullName, installationId },
      { priority: 'essential' },
    );
    const role = await fetchRole(rest, repositoryParameters(fullName), user);
    await storePermissions(parts.db, repositoryId, [{ ...user, role }]);
  }

  async function lookUpOnce([state, user]: readonly [JudgedState, User]): Promise<void> {
    const { repositoryId } = state.pullRequest;
    const key = JSON.stringify([repositoryId, user]);
    if (failing.has(repositoryId)) return;
    const work = asking.get(key) ?? lookUp(state, user).finally(() => asking.delete(key));
    asking.set(key, work);
    // bot-sync meets the same failure, and reports it.
    await withDeadline(work, LOOK_UP_MS * 0.9, 'GitHub').catch(() => {
      failing.add(repositoryId);
      setTimeout(() => failing.delete(repositoryId), RETRY_REPOSITORY_MS).unref();
    });
  }

  return async (ids: string[]): Promise<JudgedState[]> => {
    const states = await readStates(parts, ids);
    const unknown = new Map(
      states.flatMap((state) =>
        state.unknown.map((user) => [
          JSON.stringify([state.pullRequest.repositoryId, user]),
          [state, user] as const,
        ]),
      ),
    );
    if (unknown.size === 0) return states;
    const work = pMap(unknown.values(), lookUpOnce, { concurrency: LOOK_UPS_AT_ONCE });
    const waitMs = Math.min(LOOK_UP_MS, parts.config.settings.bots.lease / 3);
    await withDeadline(work, waitMs, 'GitHub').catch(() => undefined);
    return readStates(parts, ids);
  };
}
