import pMap from 'p-map';
import { MINUTE } from '../../platform/duration.js';
import { classifyError, isOutage, type Failure } from '../../platform/errors.js';
import type { Priority } from '../../platform/github/budget.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { repositoryParameters } from '../../platform/github/parameters.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import { count, duration } from '../../platform/settings/fields.js';
import type { StepContext } from '../../runtime/step.js';

// Shared by the workers that reconcile our rows with GitHub, by asking it about each row.

export function reconcileFields(concurrency: number) {
  return {
    concurrency: count(concurrency, { max: 50 }).describe('Requests to GitHub at a time.'),
    batchSize: count(200, { max: 5000 }).describe('How many rows are read at a time.'),
    timeBudget: duration('10m').describe(
      'How long a step starts new look-ups. The next cycle does the rest.',
    ),
  };
}

export type ReconcileSettings = Record<keyof ReturnType<typeof reconcileFields>, number>;

/** A look-up that began in time may still wait a minute for our pacing, and then for GitHub. */
export const worstReconcileMs = ({ timeBudget }: ReconcileSettings) => timeBudget + 3 * MINUTE;

/** Where a row's repository is. Null if we know none. */
export interface RepositoryRef {
  repository: string | null;
  installationId: string | null;
}

export interface ReconcileResult {
  counts: Record<string, number>;
  /** Set if GitHub was asked and never gave an answer, so that the run counts as failed. */
  failure: Failure | null;
}

export type Answer<Value> =
  | { kind: 'answered'; value: Value }
  /** A rate limit, our own reserve, or credentials that GitHub refuses. It is no failed look-up. */
  | { kind: 'deferred'; waitMs: number }
  | { kind: 'failed'; reason: string; status?: number };

type Octokit = ReturnType<GitHub['as']>;
type GitHubRequest<Value> = (
  octokit: Octokit,
  repository: { owner: string; repo: string },
) => Promise<Value>;

export type Reconciler = ReturnType<typeof createReconciler>;

/** Serves one attempt of a step. Its counts and its cursor survive a crash. */
export function createReconciler(
  step: Pick<StepContext, 'signal' | 'savedProgress' | 'saveProgress'>,
  github: GitHub | null,
  settings: ReconcileSettings,
  priority: Priority = 'repair',
) {
  const saved = step.savedProgress as
    { counts: Record<string, number>; cursor?: string } | undefined;
  const progress = saved ?? { counts: {} };
  const untilMs = Date.now() + settings.timeBudget;
  const hasTime = () => Date.now() < untilMs;
  const readable = new Map<string, Promise<Answer<unknown>>>();
  let outage: Failure | null = null;
  let answered = false;

  function increment(name: string, by = 1) {
    progress.counts[name] = (progress.counts[name] ?? 0) + by;
    step.saveProgress(progress);
  }

  /** Turns whatever goes wrong at GitHub into an answer, so that one row holds up no other. */
  async function request<Value>(
    { repository, installationId }: RepositoryRef,
    send: GitHubRequest<Value>,
  ): Promise<Answer<Value>> {
    if (!github) return { kind: 'failed', reason: 'there are no GitHub credentials' };
    if (repository === null) return { kind: 'failed', reason: 'its repository is not known' };
    const octokit = github.as(
      { kind: 'repository', fullName: repository, installationId },
      { priority, signal: step.signal, onRequest: () => increment('github_calls') },
    );
    try {
      const value = await send(octokit, repositoryParameters(repository));
      answered = true;
      return { kind: 'answered', value };
    } catch (error) {
      step.signal.throwIfAborted();
      if (error instanceof RateLimitedError)
        return { kind: 'deferred', waitMs: error.retryAfterMs };
      const failure = classifyError(error);
      if (isOutage(failure.errorClass) || isRefusal(error, 401)) outage = failure;
      else answered = true;
      if (isRefusal(error, 401)) return { kind: 'deferred', waitMs: MINUTE };
      return {
        kind: 'failed',
        reason: failure.message,
        ...(isRefusal(error) && { status: error.status }),
      };
    }
  }

  return {
    increment,
    request,
    hasTime,

    /** A 404 means "gone" only where we can see the repository's other runs. The answer is cached. */
    canListRuns(row: RepositoryRef): Promise<Answer<unknown>> {
      const key = row.repository ?? '';
      const answer =
        readable.get(key) ??
        request(row, (octokit, repository) =>
          octokit.rest.actions.listWorkflowRunsForRepo({ ...repository, per_page: 1 }),
        );
      readable.set(key, answer);
      return answer;
    },

    /** Handles each item of each page, a few at a time, until they or the time run out. */
    async forEachRow<Item>(
      select: (page: PageRequest) => Promise<Page<Item>>,
      handle: (item: Item) => Promise<void>,
    ): Promise<ReconcileResult> {
      do {
        const { items, nextCursor } = await select({
          limit: settings.batchSize,
          cursor: progress.cursor,
        });
        const options = { concurrency: settings.concurrency, signal: step.signal };
        await pMap(items, (item) => (hasTime() ? handle(item) : undefined), options);
        progress.cursor = nextCursor ?? undefined;
        step.saveProgress(progress);
      } while (progress.cursor !== undefined && hasTime());
      return { counts: progress.counts, failure: answered ? null : outage };
    },
  };
}
