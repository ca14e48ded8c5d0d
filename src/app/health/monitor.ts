import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { withFailure } from '../../platform/failure-count.js';
import type { HealthReport } from '../../runtime/health/report.js';
import { createWorkflowReader } from '../../runtime/loops/list.js';
import { expectedLoops, healthRules, look, type Watched } from './collect.js';
import { judgeHealth, type Sightings } from './rules/judge.js';

/** However often `/healthz` is asked, which needs no token, the services are asked once in this time. */
const FRESH_MS = SECOND / 2;
/** Then the look before is used, so that a hung service cannot hold up the answer. */
const PATIENCE_MS = 0.6 * SECOND;

const MAX_CHECKS_PER_LOOK = 60;

export interface Monitor {
  /** Answers within a second, whatever hangs. */
  report(): Promise<HealthReport>;
}

export interface MonitorOptions {
  signal: AbortSignal;
  /** Why the last alert could not be posted, or null. */
  alertFailure: () => string | null;
  /** Called with each look that the timer takes. */
  onLook: (report: HealthReport, seen: Sightings) => void;
}

/** Watches from a plain timer in the server process, so that it works when no loop can run. */
export function startMonitor(
  watched: Watched,
  { signal, alertFailure, onLook }: MonitorOptions,
): Monitor {
  const { slack, interval } = watched.config.settings.health;
  const rules = healthRules(watched.config);
  const expected = expectedLoops(watched.config);
  let graceFromMs = Date.now();
  let latest: { seen: Sightings; atMs: number } | undefined;
  let looking: Promise<Sightings> | undefined;
  let looksWithOutage = 0;
  const readWorkflows = createWorkflowReader(watched.temporal, {
    // Half the slack of the loops' thresholds.
    relistMs: slack / 2,
    recheckMs: 1.5 * interval,
    maxChecks: MAX_CHECKS_PER_LOOK,
  });

  function refresh(): Promise<Sightings> {
    return (looking ??= look(watched, expected, readWorkflows).then((seen) => {
      // One slow answer is no outage. If it started the clock over, a busy system would hide a stall.
      if (looksWithOutage >= 2) graceFromMs = Date.now();
      looksWithOutage = Object.keys(seen.down).length > 0 ? looksWithOutage + 1 : 0;
      latest = { seen, atMs: Date.now() };
      looking = undefined;
      return seen;
    }));
  }

  function judge(seen: Sightings): HealthReport {
    const failure = alertFailure();
    const troubles = {
      ...seen.troubles,
      ...(failure !== null && { alerts: withFailure(undefined, failure) }),
    };
    return judgeHealth(expected, { ...seen, troubles }, rules, { nowMs: Date.now(), graceFromMs });
  }

  async function keepLooking(): Promise<void> {
    while (!signal.aborted) {
      const seen = await refresh();
      onLook(judge(seen), seen);
      await pause(interval, signal);
    }
  }
  void keepLooking();

  return {
    async report() {
      if (Date.now() - (latest?.atMs ?? 0) > FRESH_MS)
        await Promise.race([refresh(), pause(PATIENCE_MS)]);
      if (latest) return judge(latest.seen);
      const starting = {
        subject: 'health',
        level: 'degraded',
        summary: 'The services have not answered yet',
        detail: null,
      } as const;
      return {
        ...judge({ down: {}, troubles: {} }),
        status: 'degraded',
        problems: [starting],
        services: { postgres: 'down', rabbitmq: 'down', temporal: 'down' },
      };
    },
  };
}
