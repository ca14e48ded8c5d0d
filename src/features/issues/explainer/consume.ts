import { decodeIds } from '../../../core/deliveries/messages.js';
import { MINUTE } from '../../../platform/duration.js';
import { classifyError, describeError, type Failure } from '../../../platform/errors.js';
import type { Database } from '../../../platform/postgres/database.js';
import { createSleeper } from '../../../platform/sleeper.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import { consumeWindow } from '../../../runtime/windows/consume-window.js';
import type { Window, WindowOutcome } from '../../../runtime/windows/window.js';
import {
  finishJob,
  leaseNextJob,
  recordBreakdown,
  recordInvalidAnswer,
  releaseJobs,
  requeueAbandoned,
  takeEvents,
} from '../store/jobs.js';
import { askOllama, BreakdownError, type Answer } from './ollama.js';
import { questionFor, readAnswer } from './question.js';
import type { ExplainerSettings } from './settings.js';

const NO_COUNTS = { explained: 0, invalid: 0, setAside: 0 };

type Progress = typeof NO_COUNTS & { consumed?: number };

export type Explained = WindowOutcome & typeof NO_COUNTS & { failure: Failure | null };

/** Any other id is none of ours, and would fail the query for the whole batch. */
const EVENT_ID = /^\d{1,18}$/;

/**
 * Two things run side by side. One turns messages into job rows and acknowledges them at once, so
 * that the broker never waits for the model. The other asks the model about one job at a time.
 * Returns null without an OLLAMA_URL.
 */
export async function explainIssues(
  step: StepContext,
  { db, config }: Services,
  settings: ExplainerSettings,
  window: Window,
): Promise<Explained | null> {
  const url = config.env.OLLAMA_URL;
  if (url === undefined) return null;

  const progress: Progress = { ...NO_COUNTS, ...(step.savedProgress as Progress | undefined) };
  const save = (change: Partial<Progress>) => step.saveProgress(Object.assign(progress, change));
  const explainer: Explainer = {
    db,
    url,
    settings,
    count: (what) => save({ [what]: progress[what] + 1 }),
  };
  const failed = new AbortController();
  const { sleep, wake } = createSleeper();
  let isConsuming = true;

  async function take(ids?: string[]): Promise<number> {
    const taken = await takeEvents(db, ids);
    if (taken > 0) wake();
    return taken;
  }

  async function processJobs() {
    while (!step.signal.aborted && Date.now() < window.deadlineMs) {
      const isLastPoll = !isConsuming;
      if (await explainNext(step, explainer)) continue;
      if (isLastPoll) return;
      await sleep(config.settings.queues.sweepInterval);
    }
  }

  // An attempt of this step that was killed has left its job leased.
  await requeueAbandoned(db, step.run.runId);
  // New jobs come before one that broke the last cycle, so they must be queued before the first poll.
  save({ consumed: (progress.consumed ?? 0) + (await take()) });
  const consuming = consumeWindow(
    {
      ...step,
      signal: AbortSignal.any([step.signal, failed.signal]),
      savedProgress: progress.consumed,
      saveProgress: (consumed) => save({ consumed: consumed as number }),
    },
    config,
    window,
    {
      queue: 'issue-jobs',
      prefetch: 200,
      handle: (messages) => take(decodeIds(messages, step.log).filter((id) => EVENT_ID.test(id))),
      sweep: () => take(),
    },
  ).finally(() => {
    isConsuming = false;
    wake();
  });
  const working = processJobs().then(
    () => null,
    (error: unknown) => {
      failed.abort();
      return classifyError(error);
    },
  );
  // Trouble with the broker must not throw away an answer that is under way.
  await Promise.allSettled([consuming, working]);
  return { ...progress, ...(await consuming), failure: await working };
}

export interface Explainer {
  db: Database;
  url: string;
  settings: ExplainerSettings;
  /** Called as it happens, since a breakdown both sets a job aside and throws. */
  count: (what: 'explained' | 'invalid' | 'setAside') => void;
}

/** For storing the answer to a call that took all its time. */
const LEASE_MARGIN_MS = MINUTE;

/** Asks the model about the job that is next in line. Returns false if none is due. */
async function explainNext(
  { run, log: runLog, signal }: StepContext,
  { db, url, settings, count }: Explainer,
): Promise<boolean> {
  const job = await leaseNextJob(db, run.runId, settings.timeout + LEASE_MARGIN_MS);
  if (job === 'none') return false;
  if (job === 'obsolete') return true;

  const { model } = settings;
  const log = runLog.child({
    issue_id: job.issueId,
    repository: job.repository,
    number: job.number,
  });
  const setAside = (reason: string) => {
    count('setAside');
    log.warn({ reason }, 'an issue is set aside until `hookwarden issues retry`');
  };

  const { inputCut, ...question } = questionFor(job, settings);
  let answer: Answer;
  try {
    answer = await askOllama(url, question, settings.timeout, signal);
  } catch (error) {
    if (error instanceof BreakdownError) {
      const reason = describeError(error);
      if (await recordBreakdown(db, job, reason, settings)) setAside(reason);
    }
    await releaseJobs(db, run.runId);
    if (signal.aborted) return false;
    throw error;
  }

  const parsed = readAnswer(answer);
  if ('problem' in parsed) {
    count('invalid');
    log.warn(
      { reason: parsed.problem, attempt: job.attempts + 1 },
      "the model's answer is invalid",
    );
    if (await recordInvalidAnswer(db, job, parsed.problem, settings)) setAside(parsed.problem);
  } else if (await finishJob(db, job, { ...parsed, model, inputCut })) {
    count('explained');
    log.info({ ...parsed, model, source: 'model-labelled' }, 'an issue is explained');
  }
  await releaseJobs(db, run.runId);
  return true;
}
