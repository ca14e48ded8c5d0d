import type { NextStep } from '../../contracts/why.js';
import { describeDuration, SECOND } from '../../platform/duration.js';
import type { LoopHealth, LoopState } from '../../runtime/health/report.js';
import { sentence } from './explanation.js';

export type Loop = Pick<LoopHealth, 'worker' | 'repository' | 'state' | 'nextRunAt'> &
  Pick<LoopHealth, 'lastError'> & { sleepMs: number; enabled: boolean };

/** What every answer to "when?" depends on. */
export interface WhyContext {
  nowMs: number;
  loops: Loop[];
  hasCredentials: boolean;
}

export interface Task {
  worker: string;
  repository?: string;
  /** Follows the worker's name: "asks GitHub about it". */
  does: string;
  dueMs?: number;
  /** Whole cycles that go to others first. */
  cyclesAhead?: number;
  needsGitHub?: boolean;
  /** Why it cannot happen whatever the loop does, and the fix. */
  obstacle?: string | false;
}

/** A timer that is later than this has had no worker process to take it. */
const LATE_MS = 10 * SECOND;
const NO_CREDENTIALS =
  'there are no GitHub credentials. Set GITHUB_APP_ID and its key, or GITHUB_TOKEN, and restart';
export const NO_REPOSITORY =
  'its repository is not known, so GitHub cannot be asked. Any event from that repository fixes that';

export function relative(time: Date | number, nowMs: number): string {
  const ms = Number(time) - nowMs;
  if (Math.abs(ms) < SECOND) return ms > 0 ? 'within a second' : 'just now';
  return ms > 0 ? `in ${describeDuration(ms)}` : `${describeDuration(-ms)} ago`;
}

/** A step that no loop of ours takes. */
export function externalStep(what: string, when: string, atMs?: number): NextStep {
  const at = atMs === undefined ? null : new Date(atMs);
  return { what, when, at, worker: null, blocked: false };
}

function loopOf({ loops }: WhyContext, worker: string, repository: string | null = null) {
  return loops.find((loop) => loop.worker === worker && loop.repository === repository);
}

/** Why a loop does nothing, and how to change that. Undefined for one that cycles. */
export function whyLoopIsIdle(context: WhyContext, worker: string, repository?: string) {
  const loop = loopOf(context, worker, repository);
  const name = repository === undefined ? worker : `${worker} --repository ${repository}`;
  const advice = 'Check that a worker process runs, and see `hookwarden status`';
  const reasons: Partial<Record<LoopState, string>> = {
    paused: `${worker} is paused. Run \`hookwarden resume ${name}\``,
    stopped: `${worker} is stopped. Run \`hookwarden start ${name}\``,
    disabled: loop?.enabled
      ? `the settings leave ${worker} nothing to do, so it has no loop. See \`hookwarden config check\``
      : `${worker} is disabled. Set workers.${worker}.enabled to true and restart, or run \`hookwarden run ${name}\``,
    overdue: `${worker} is overdue. ${advice}`,
    'not-started': `${worker} has not started. ${advice}`,
    failed: `${worker} ended with a permanent error. See \`hookwarden status\`, fix the cause and restart`,
    unknown: 'Temporal does not answer, and no loop runs without it. See `hookwarden status`',
  };
  const lateMs = context.nowMs - (loop?.nextRunAt?.getTime() ?? Infinity);
  const late = loop?.state !== 'running' && lateMs > LATE_MS;
  return (
    reasons[loop?.state ?? 'disabled'] ??
    (late ? `${worker} should have woken ${describeDuration(lateMs)} ago. ${advice}` : undefined)
  );
}

/** When a worker does something: the later of when it is due and when the loop gets to it. */
export function nextStepByLoop(task: Task, context: WhyContext): NextStep {
  const { worker, repository, dueMs = 0, cyclesAhead = 0 } = task;
  const { nowMs } = context;
  const step = { what: sentence(`${worker} ${task.does}`), worker };
  const loop = loopOf(context, worker, repository);
  const obstacles = [
    task.obstacle,
    task.needsGitHub && !context.hasCredentials && NO_CREDENTIALS,
    whyLoopIsIdle(context, worker, repository),
  ].filter(Boolean);
  if (obstacles.length > 0 || !loop) {
    const when = `Nothing will happen: ${obstacles.join('. Also, ')}.`;
    return { ...step, when, at: null, blocked: true };
  }

  const running = loop.state === 'running';
  const wakesMs = running ? nowMs : Math.max(nowMs, loop.nextRunAt?.getTime() ?? 0);
  const atMs = Math.max(dueMs, wakesMs + cyclesAhead * loop.sleepMs);
  const time = atMs > nowMs ? relative(atMs, nowMs) : 'now';
  const cadence = `It sleeps ${describeDuration(loop.sleepMs)} between cycles`;
  const words =
    dueMs > wakesMs
      ? `Due ${time}, and done in the first cycle from then on. ${cadence}.`
      : cyclesAhead > 0
        ? `In cycle ${cyclesAhead + 1} from now, ${time}, if the order stays. ${cadence}.`
        : running
          ? `In the cycle that is running now, or else the next. ${cadence}.`
          : `In its next cycle, ${time}.`;
  const failure =
    loop.state === 'backing-off' && loop.lastError !== null
      ? ` Its last cycle failed: ${sentence(loop.lastError)}`
      : '';
  return { ...step, when: words + failure, at: new Date(atMs), blocked: false };
}

export function deletion(dueMs: number, context: WhyContext): NextStep {
  return nextStepByLoop({ worker: 'cleanup', does: 'deletes our row', dueMs }, context);
}
