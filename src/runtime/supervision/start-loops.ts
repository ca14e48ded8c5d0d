import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Logger } from '../../platform/log.js';
import { retryUntilAvailable } from '../../platform/retry.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { SUPERVISOR, type Plan } from '../loops/contract.js';
import { describeWorkflow } from '../loops/inspect.js';
import { memoOf, type SupervisorMemo } from '../loops/memo.js';
import { readSupervisor, requestStart } from './client.js';

const ANSWER_POLL_MS = SECOND / 2;
const SUPERVISOR_POLL_MS = 5 * SECOND;

export interface Starter {
  temporal: Temporal;
  log: Logger;
  signal: AbortSignal;
}

/** Asks the supervisor to start the loops, and again if Temporal loses its workflows. It runs until the signal. */
export async function keepLoopsStarted(
  starter: Starter,
  plan: Plan,
  onFatal: (reason: string) => void,
): Promise<void> {
  const { log, signal } = starter;
  while (!signal.aborted) {
    const error = await retryUntilAvailable('Temporal', log, signal, () =>
      startLoops(starter, plan),
    );
    if (error === undefined) continue;
    if (error === null) log.info({ loops: plan.loops.length }, 'the loops are running');
    else onFatal(error);
    await retryUntilAvailable('Temporal', log, signal, () => waitUntilRestartNeeded(starter));
  }
}

/** Returns null, the fatal error, or undefined if the request was lost. */
async function startLoops(starter: Starter, plan: Plan): Promise<string | null | undefined> {
  const { temporal, log, signal } = starter;
  // A halted supervisor stopped its loops without anyone asking, so they keep their pauses.
  const state = (await readSupervisorMemo(temporal))?.state;
  const keepPause = state === 'halted' || state === 'failed';
  const loops = plan.loops.map((loop) => ({ ...loop, keepPause }));
  const id = await requestStart(temporal, { ...plan, loops });

  let lastDetail = '';
  let settledPolls = 0;
  for (;;) {
    const report = await readSupervisor(temporal);
    const answer = report.answers.find(({ requestId }) => requestId === id);
    if (answer) return answer.error;
    // A supervisor that has the request runs the preflights. One that was replaced has lost it.
    settledPolls = ['preflight', 'no-worker', 'stalled'].includes(report.state)
      ? 0
      : settledPolls + 1;
    if (report.state === 'preflight' && report.detail !== lastDetail) log.info(report.detail);
    lastDetail = report.detail;
    await pause(ANSWER_POLL_MS, signal);
    if (signal.aborted || settledPolls > 3) return undefined;
  }
}

async function waitUntilRestartNeeded({ temporal, log, signal }: Starter) {
  let lastDetail = '';
  while (!signal.aborted) {
    await pause(SUPERVISOR_POLL_MS, signal);
    const memo = await readSupervisorMemo(temporal);
    if (memo === null) return;
    if (memo?.state === 'halted' && memo.detail !== lastDetail) log.error(memo.detail);
    lastDetail = memo?.detail ?? '';
  }
}

/** Null if Temporal knows no supervisor. */
async function readSupervisorMemo(temporal: Temporal): Promise<SupervisorMemo | undefined | null> {
  const description = await describeWorkflow<SupervisorMemo>(temporal, SUPERVISOR);
  return description.kind === 'not-started' ? null : memoOf(description);
}
