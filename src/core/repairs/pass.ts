import pMap from 'p-map';
import { MINUTE } from '../../platform/duration.js';
import { classifyError, isOutage, type Failure } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { repositoryParameters } from '../../platform/github/parameters.js';
import type { Page, PageRequest } from '../../platform/postgres/page.js';
import { count, duration } from '../../platform/settings/fields.js';
import type { StepContext } from '../../runtime/step.js';

// What the workers share that go through rows and ask GitHub about each.

export function passFields(concurrency: number) {
  return {
    concurrency: count(concurrency, { max: 50 }).describe('Requests to GitHub at a time.'),
    batchSize: count(200, { max: 5000 }),
    timeBudget: duration('10m').describe(
      'How long a step starts new look-ups. The next cycle does the rest.',
    ),
  };
}

export type PassSettings = Record<keyof ReturnType<typeof passFields>, number>;

/** A look-up that began in time may still wait a minute for our pacing, and then for GitHub. */
export const worstPassMs = ({ timeBudget }: PassSettings) => timeBudget + 3 * MINUTE;

/** Where a row's repository is. Null if we know none. */
export interface Located {
  repository: string | null;
  installationId: string | null;
}

export interface PassResult {
  counts: Record<string, number>;
  /** Set if GitHub was asked and never gave an answer, which is no quiet success. */
  failure: Failure | null;
}

export type Answer<Value> =
  | { kind: 'answered'; value: Value }
  /** A rate limit or our own reserve. It is no failed look-up. */
  | { kind: 'deferred'; waitMs: number }
  | { kind: 'failed'; reason: string; status?: number };

type Octokit = ReturnType<GitHub['as']>;
type Question<Value> = (
  octokit: Octokit,
  repository: { owner: string; repo: string },
) => Promise<Value>;

export type RepairPass = ReturnType<typeof startPass>;

/** One attempt of a step. Its counts and its place survive a crash. */
export function startPass(step: StepContext, github: GitHub | null, settings: PassSettings) {
  const saved = step.savedProgress as
    { counts: Record<string, number>; cursor?: string } | undefined;
  const progress = saved ?? { counts: {} };
  const untilMs = Date.now() + settings.timeBudget;
  const hasTime = () => Date.now() < untilMs;
  const readable = new Map<string, Promise<Answer<unknown>>>();
  let outage: Failure | null = null;
  let answered = false;

  function tally(name: string, by = 1): void {
    progress.counts[name] = (progress.counts[name] ?? 0) + by;
    step.saveProgress(progress);
  }

  /** Turns whatever goes wrong at GitHub into an answer, so that one row holds up no other. */
  async function ask<Value>(
    { repository, installationId }: Located,
    question: Question<Value>,
  ): Promise<Answer<Value>> {
    if (!github) return { kind: 'failed', reason: 'there are no GitHub credentials' };
    if (repository === null) return { kind: 'failed', reason: 'its repository is not known' };
    const octokit = github.as(
      { kind: 'repository', fullName: repository, installationId },
      { priority: 'repair', signal: step.signal, onRequest: () => tally('github_calls') },
    );
    try {
      const value = await question(octokit, repositoryParameters(repository));
      answered = true;
      return { kind: 'answered', value };
    } catch (error) {
      step.signal.throwIfAborted();
      if (error instanceof RateLimitedError)
        return { kind: 'deferred', waitMs: error.retryAfterMs };
      const failure = classifyError(error);
      if (isOutage(failure.errorClass) || isRefusal(error, 401)) outage = failure;
      else answered = true;
      return {
        kind: 'failed',
        reason: failure.message,
        ...(isRefusal(error) && { status: error.status }),
      };
    }
  }

  return {
    tally,
    ask,
    hasTime,

    /** A 404 means "gone" only where we can see the repository's other runs. Asked once a pass. */
    canListRuns(row: Located): Promise<Answer<unknown>> {
      const key = row.repository ?? '';
      const answer =
        readable.get(key) ??
        ask(row, (octokit, repository) =>
          octokit.rest.actions.listWorkflowRunsForRepo({ ...repository, per_page: 1 }),
        );
      readable.set(key, answer);
      return answer;
    },

    /** Handles each item of each page, a few at a time, until they or the time run out. */
    async workThrough<Item>(
      select: (page: PageRequest) => Promise<Page<Item>>,
      handle: (item: Item) => Promise<void>,
    ): Promise<PassResult> {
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
