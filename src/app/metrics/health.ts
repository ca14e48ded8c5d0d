import { SECOND } from '../../platform/duration.js';
import { epochSeconds, gauge, oneOf, type Family } from '../../platform/metrics.js';
import {
  EXTERNAL_SERVERS,
  SERVICES,
  type HealthReport,
  type LoopHealth,
} from '../../runtime/health/report.js';

export function healthFamilies({
  status,
  services,
  problems,
  supervisor,
  workers,
}: HealthReport): Family[] {
  const hasProblem = (name: string) => Number(problems.some(({ subject }) => subject === name));
  return [
    gauge(
      'hookwarden_health_status',
      'What /healthz says.',
      oneOf('status', ['ok', 'degraded', 'failing'], status),
    ),
    gauge(
      'hookwarden_service_up',
      'Whether a service answers this server.',
      SERVICES.map((service) => ({
        labels: { service },
        value: Number(services[service] === 'up'),
      })),
    ),
    gauge(
      'hookwarden_outside_failing',
      'Whether requests to GitHub, the ping server or the alert endpoint are failing.',
      // Worker processes report these through PostgreSQL.
      services.postgres === 'up'
        ? EXTERNAL_SERVERS.map((server) => ({ labels: { server }, value: hasProblem(server) }))
        : [],
    ),
    gauge(
      'hookwarden_supervisor_halted',
      'Whether the supervisor has stopped the loops, or refused to start them.',
      supervisor.state === 'unknown' ? undefined : hasProblem('supervisor'),
    ),
    ...loopFamilies(workers),
  ];
}

/** Loops are folded into their worker, since there may be one for each of hundreds of repositories. */
function loopFamilies(loops: LoopHealth[]): Family[] {
  const byWorker = [...new Set(loops.map(({ worker }) => worker))].map((worker) => {
    const own = loops.filter((loop) => loop.worker === worker);
    return { worker, own, stalest: own.reduce(staler) };
  });
  const ofStalest = (read: (loop: LoopHealth) => number | undefined) =>
    byWorker.map(({ worker, stalest }) => ({ labels: { worker }, value: read(stalest) }));
  return [
    gauge(
      'hookwarden_worker_last_cycle_timestamp_seconds',
      "When a worker's stalest loop last finished a cycle. 0 if it should run and has finished none.",
      ofStalest(
        ({ lastCycleAt, staleFrom }) => epochSeconds(lastCycleAt) ?? (staleFrom ? 0 : undefined),
      ),
    ),
    gauge(
      'hookwarden_worker_staleness_threshold_seconds',
      'The longest that this loop may go without finishing a cycle, with its current backoff.',
      ofStalest(({ thresholdMs }) => thresholdMs / SECOND),
    ),
    gauge(
      'hookwarden_worker_stale_from_timestamp_seconds',
      "The latest of this loop's last cycle, a start, a resume and a service's return. Absent while no cycle is expected.",
      ofStalest(({ staleFrom }) => epochSeconds(staleFrom)),
    ),
    gauge(
      'hookwarden_worker_loops',
      "A worker's loops by state.",
      byWorker.flatMap(({ worker, own }) =>
        [...new Set(own.map(({ state }) => state))].map((state) => ({
          labels: { worker, state },
          value: own.filter((loop) => loop.state === state).length,
        })),
      ),
    ),
  ];
}

/** The one that is overdue first, so a paused loop hides no other. Else the one that cycled longest ago. */
function staler(a: LoopHealth, b: LoopHealth): LoopHealth {
  const dueMs = (loop: LoopHealth) => (loop.staleFrom?.getTime() ?? Infinity) + loop.thresholdMs;
  const lastMs = (loop: LoopHealth) => loop.lastCycleAt?.getTime() ?? 0;
  if (dueMs(a) !== dueMs(b)) return dueMs(a) < dueMs(b) ? a : b;
  return lastMs(a) <= lastMs(b) ? a : b;
}
