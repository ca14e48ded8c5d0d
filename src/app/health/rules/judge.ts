import type { HealthFinding } from '../../../core/alerts/rules/finding.js';
import { describeDuration } from '../../../platform/duration.js';
import {
  EXTERNAL_SERVERS,
  loopName,
  REPEATED_FAILURES,
  SERVICES,
  TITLES,
  type BackgroundTask,
  type FailureCounts,
  type HealthReport,
  type LoopHealth,
  type Problem,
  type ServiceName,
} from '../../../runtime/health/report.js';
import { loopId } from '../../../runtime/loops/contract.js';
import {
  memoOf,
  type LoopMemo,
  type RunningWorkflow,
  type SupervisorMemo,
  type WorkflowDescription,
} from '../../../runtime/loops/memo.js';
import { schemaProblems, workflowProblems } from './workflow-problems.js';

export interface ExpectedLoop {
  worker: string;
  repository: string | null;
  planned: boolean;
  sleepMs: number;
  thresholdMs: number;
}

/** What one health check found. The fields that come from a service that is down are missing. */
export interface HealthSnapshot {
  /** The error of each service that did not answer. */
  down: Partial<Record<ServiceName, string>>;
  supervisor?: WorkflowDescription<SupervisorMemo>;
  loops?: Map<string, WorkflowDescription<LoopMemo>>;
  findings?: HealthFinding[];
  workflows?: RunningWorkflow[];
  newerSchema?: string | null;
  failureCounts: FailureCounts;
}

export interface HealthRules {
  failedCycles: number;
  backgroundTasks: BackgroundTask[];
}

export interface HealthClock {
  nowMs: number;
  /** When this process started or a service last came back. No cycle was due before then. */
  graceFromMs: number;
}

/** A stall is never `ok`, and a problem that a restart cannot fix is never `failing`. */
export function judgeHealth(
  expected: ExpectedLoop[],
  snapshot: HealthSnapshot,
  rules: HealthRules,
  clock: HealthClock,
): HealthReport {
  const workers = expected.map((loop) => judgeLoop(loop, snapshot, clock));
  const supervisor = describeSupervisor(snapshot.supervisor);
  const problems = [
    ...schemaProblems(snapshot.newerSchema),
    ...workflowProblems(snapshot.workflows ?? [], workers),
    ...supervisorProblems(supervisor, memoOf(snapshot.supervisor)),
    ...workers.flatMap((loop) => loopProblems(loop, rules)),
    ...outages(snapshot, rules),
    ...(snapshot.findings ?? []).flatMap(({ subject, problem }) =>
      problem ? { ...problem, subject } : [],
    ),
  ];
  const stateOf = (name: ServiceName) => (name in snapshot.down ? 'down' : 'up');
  return {
    status: worstLevel(problems),
    checkedAt: new Date(clock.nowMs),
    problems,
    services: {
      postgres: stateOf('postgres'),
      rabbitmq: stateOf('rabbitmq'),
      temporal: stateOf('temporal'),
    },
    supervisor,
    workers,
  };
}

export function worstLevel(problems: Problem[]): HealthReport['status'] {
  if (problems.some(({ level }) => level === 'failing')) return 'failing';
  return problems.length > 0 ? 'degraded' : 'ok';
}

function judgeLoop(
  expected: ExpectedLoop,
  snapshot: HealthSnapshot,
  { nowMs, graceFromMs }: HealthClock,
): LoopHealth {
  const { worker, repository, planned, sleepMs } = expected;
  const workflowId = loopId(worker, repository);
  const description = snapshot.loops?.get(workflowId);
  const memo = memoOf(description);
  const thresholdMs = expected.thresholdMs + Math.max(0, (memo?.backoffMs ?? 0) - sleepMs);
  const state: LoopHealth['state'] =
    description?.kind === 'running'
      ? description.taskFailure === undefined
        ? (memo?.state ?? 'not-started')
        : 'stalled'
      : !planned
        ? 'disabled'
        : (description?.kind ?? 'unknown');

  // No loop is overdue while a service is down, and the grace period restarts when it is back.
  const shouldCycle =
    planned &&
    !['paused', 'stopped', 'failed', 'unknown'].includes(state) &&
    Object.keys(snapshot.down).length === 0;
  const preflight = memo ? undefined : memoOf(snapshot.supervisor);
  const staleFromMs = Math.max(
    graceFromMs,
    memo?.lastCycleMs ?? 0,
    memo?.activeSinceMs ?? 0,
    preflight?.retryAtMs ?? 0,
  );
  const date = (ms: number | null | undefined) => (typeof ms === 'number' ? new Date(ms) : null);
  return {
    worker,
    repository,
    workflowId,
    state: shouldCycle && nowMs > staleFromMs + thresholdMs ? 'overdue' : state,
    lastOutcome: memo?.lastOutcome ?? null,
    lastError: description?.kind === 'failed' ? description.detail : (memo?.lastError ?? null),
    lastCycleAt: date(memo?.lastCycleMs),
    nextRunAt: date(memo?.nextRunMs),
    consecutiveFailures: memo?.consecutiveFailures ?? 0,
    thresholdMs,
    staleFrom: shouldCycle ? date(staleFromMs) : null,
  };
}

function loopProblems(loop: LoopHealth, { failedCycles }: HealthRules): Problem[] {
  const { workflowId: subject, state, consecutiveFailures, lastError: detail } = loop;
  const name = loopName(loop);
  if (state === 'overdue') {
    const summary = `${name} has finished no cycle within ${describeDuration(loop.thresholdMs)}`;
    return [{ subject, level: 'failing', summary, detail: null }];
  }
  if (state === 'failed')
    return [{ subject, level: 'failing', summary: `${name} ended with a permanent error`, detail }];
  if (state === 'paused' || consecutiveFailures < failedCycles) return [];
  const failed =
    consecutiveFailures === 1 ? 'its last cycle' : `${consecutiveFailures} cycles in a row`;
  const retry =
    state === 'running' ? '. A new cycle is under way, and clears this if it ends well' : '';
  return [{ subject, level: 'degraded', summary: `${name} has failed ${failed}${retry}`, detail }];
}

function describeSupervisor(description: HealthSnapshot['supervisor']): HealthReport['supervisor'] {
  if (!description) return { state: 'unknown', detail: 'Temporal does not answer.' };
  if (description.kind !== 'running')
    return { state: description.kind, detail: description.detail };
  const { state = 'not-started', detail = 'No worker process has taken it up.' } =
    description.memo ?? {};
  return { state, detail };
}

function supervisorProblems(
  { state, detail }: HealthReport['supervisor'],
  memo?: SupervisorMemo,
): Problem[] {
  if (state === 'preflight' && memo?.retryAtMs) {
    const summary = 'The preflights are waiting out an outage';
    return [{ subject: 'preflight', level: 'degraded', summary, detail }];
  }
  if (state !== 'halted' && state !== 'failed') return [];
  const summary =
    state === 'halted'
      ? 'The supervisor has stopped the loops'
      : 'A preflight failed, so no loop was started';
  return [{ subject: 'supervisor', level: 'failing', summary, detail }];
}

function outages(
  { down, failureCounts }: HealthSnapshot,
  { backgroundTasks }: HealthRules,
): Problem[] {
  const outage = (subject: string, summary: string, detail?: string | null): Problem[] =>
    typeof detail === 'string' ? [{ subject, level: 'degraded', summary, detail }] : [];
  // While a service is down, the background tasks' failures would only repeat that.
  const tasks = down.postgres || down.temporal ? [] : backgroundTasks;
  return [
    ...SERVICES.flatMap((name) => outage(name, `${TITLES[name]} is down`, down[name])),
    ...EXTERNAL_SERVERS.flatMap((name) =>
      outage(name, `${TITLES[name]} is failing`, failureCounts[name]?.error),
    ),
    ...tasks
      .filter(({ name }) => (failureCounts[name]?.failures ?? 0) >= REPEATED_FAILURES)
      .flatMap(({ name, title }) =>
        outage(name, `${title} keeps failing`, failureCounts[name]?.error),
      ),
  ];
}
