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
import type {
  LoopPulse,
  RunningWorkflow,
  Sighting,
  SupervisorPulse,
} from '../../../runtime/loops/memo.js';
import { cameFromOlderWorker } from '../../../runtime/upgrades/older-worker.js';
import { upgradeProblems, workflowProblems } from './workflow-problems.js';

export interface ExpectedLoop {
  worker: string;
  repository: string | null;
  planned: boolean;
  sleepMs: number;
  thresholdMs: number;
}

/** What one look at the system found. What a service that is down would have told is missing. */
export interface Sightings {
  /** The error of each service that did not answer. */
  down: Partial<Record<ServiceName, string>>;
  supervisor?: Sighting<SupervisorPulse>;
  loops?: Map<string, Sighting<LoopPulse>>;
  findings?: HealthFinding[];
  workflows?: RunningWorkflow[];
  newerSchema?: string | null;
  troubles: FailureCounts;
}

export interface HealthRules {
  failedCycles: number;
  backgroundTasks: BackgroundTask[];
}

export interface Moment {
  nowMs: number;
  /** The latest of this process's start and a service's return. Nothing was owed before it. */
  graceFromMs: number;
}

/** Neither green while stalled, nor red for what a restart cannot mend. */
export function judgeHealth(
  expected: ExpectedLoop[],
  seen: Sightings,
  rules: HealthRules,
  moment: Moment,
): HealthReport {
  const workers = expected.map((loop) => judgeLoop(loop, seen, moment));
  const supervisor = describeSupervisor(seen.supervisor);
  const ofLoops = [
    ...supervisorProblems(
      supervisor,
      seen.supervisor?.kind === 'running' && Boolean(seen.supervisor.pulse?.retryAtMs),
    ),
    ...workers.flatMap((loop) => loopProblems(loop, rules)),
  ];
  // Restarting the new process would not help, so what follows from this must not answer 503.
  const waitsForOlderWorker = ofLoops.some(({ detail }) => cameFromOlderWorker(detail));
  const problems = [
    ...upgradeProblems(waitsForOlderWorker, seen.newerSchema),
    ...workflowProblems(seen.workflows ?? [], workers),
    ...(waitsForOlderWorker ? [] : ofLoops),
    ...outages(seen, rules),
    ...(seen.findings ?? []).flatMap(({ subject, problem }) =>
      problem ? { ...problem, subject } : [],
    ),
  ];
  const stateOf = (name: ServiceName) => (name in seen.down ? 'down' : 'up');
  return {
    status: worstLevel(problems),
    checkedAt: new Date(moment.nowMs),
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
  seen: Sightings,
  { nowMs, graceFromMs }: Moment,
): LoopHealth {
  const { worker, repository, planned, sleepMs } = expected;
  const workflowId = loopId(worker, repository);
  const sighting = seen.loops?.get(workflowId);
  const pulse = sighting?.kind === 'running' ? sighting.pulse : undefined;
  const thresholdMs = expected.thresholdMs + Math.max(0, (pulse?.backoffMs ?? 0) - sleepMs);
  const state: LoopHealth['state'] =
    sighting?.kind === 'running'
      ? sighting.taskFailure === undefined
        ? (pulse?.state ?? 'not-started')
        : 'stalled'
      : !planned
        ? 'disabled'
        : (sighting?.kind ?? 'unknown');

  // While a service is down no loop can be blamed, and the clock starts over when it is back.
  const shouldCycle =
    planned &&
    !['paused', 'stopped', 'failed', 'unknown'].includes(state) &&
    Object.keys(seen.down).length === 0;
  const preflight =
    seen.supervisor?.kind === 'running' && !pulse ? seen.supervisor.pulse : undefined;
  const staleFromMs = Math.max(
    graceFromMs,
    pulse?.lastCycleMs ?? 0,
    pulse?.activeSinceMs ?? 0,
    preflight?.retryAtMs ?? 0,
  );
  const date = (ms: number | null | undefined) => (typeof ms === 'number' ? new Date(ms) : null);
  return {
    worker,
    repository,
    workflowId,
    state: shouldCycle && nowMs > staleFromMs + thresholdMs ? 'overdue' : state,
    lastOutcome: pulse?.lastOutcome ?? null,
    lastError: sighting?.kind === 'failed' ? sighting.detail : (pulse?.lastError ?? null),
    lastCycleAt: date(pulse?.lastCycleMs),
    nextRunAt: date(pulse?.nextRunMs),
    consecutiveFailures: pulse?.consecutiveFailures ?? 0,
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

function describeSupervisor(sighting: Sightings['supervisor']): HealthReport['supervisor'] {
  if (!sighting) return { state: 'unknown', detail: 'Temporal does not answer.' };
  if (sighting.kind !== 'running') return { state: sighting.kind, detail: sighting.detail };
  const { state = 'not-started', detail = 'No worker process has taken it up.' } =
    sighting.pulse ?? {};
  return { state, detail };
}

function supervisorProblems(
  { state, detail }: HealthReport['supervisor'],
  retrying: boolean,
): Problem[] {
  if (state === 'preflight' && retrying)
    return [
      {
        subject: 'preflight',
        level: 'degraded',
        summary: 'The preflights are waiting out an outage',
        detail,
      },
    ];
  if (state !== 'halted' && state !== 'failed') return [];
  const summary =
    state === 'halted'
      ? 'The supervisor has stopped the loops'
      : 'A preflight failed, so no loop was started';
  return [{ subject: 'supervisor', level: 'failing', summary, detail }];
}

function outages({ down, troubles }: Sightings, { backgroundTasks }: HealthRules): Problem[] {
  const outage = (subject: string, summary: string, detail?: string | null): Problem[] =>
    typeof detail === 'string' ? [{ subject, level: 'degraded', summary, detail }] : [];
  // While a service is down, the background tasks' failures would only repeat that.
  const tasks = down.postgres || down.temporal ? [] : backgroundTasks;
  return [
    ...SERVICES.flatMap((name) => outage(name, `${TITLES[name]} is down`, down[name])),
    ...EXTERNAL_SERVERS.flatMap((name) =>
      outage(name, `${TITLES[name]} is failing`, troubles[name]?.error),
    ),
    ...tasks
      .filter(({ name }) => (troubles[name]?.failures ?? 0) >= REPEATED_FAILURES)
      .flatMap(({ name, title }) => outage(name, `${title} keeps failing`, troubles[name]?.error)),
  ];
}
