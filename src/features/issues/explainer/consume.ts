import { decodeIds } from '../../../core/deliveries/messages.js';
import { pause } from '../../../platform/deadline.js';
import { classifyError, type Failure } from '../../../platform/errors.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import { consumeWindow } from '../../../runtime/windows/consume-window.js';
import type { Window, WindowOutcome } from '../../../runtime/windows/window.js';
import { requeueAbandoned, takeEvents } from '../store/jobs.js';
import { explainNext, type Explainer } from './explain.js';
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
  let wake = new AbortController();
  let isConsuming = true;

  async function take(ids?: string[]): Promise<number> {
    const taken = await takeEvents(db, ids);
    if (taken > 0) wake.abort();
    return taken;
  }

  async function processJobs(): Promise<void> {
    while (!step.signal.aborted && Date.now() < window.deadlineMs) {
      wake = new AbortController();
      const isLastPoll = !isConsuming;
      if (await explainNext(step, explainer)) continue;
      if (isLastPoll) return;
      await pause(config.settings.queues.sweepInterval, wake.signal);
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
    wake.abort();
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
