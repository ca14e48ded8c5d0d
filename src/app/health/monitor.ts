import type { AdminParts } from '../../core/feature.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { withFailure } from '../../platform/failure-count.js';
import type { Logger } from '../../platform/log.js';
import type { HealthReport } from '../../runtime/health/report.js';
import { createWorkflowReader } from '../../runtime/loops/list.js';
import { startAlerting } from './alerting.js';
import { expectedLoops, healthRules, collectHealth, type HealthSources } from './collect.js';
import { judgeHealth, type HealthSnapshot } from './rules/judge.js';

/** `/healthz` needs no token, so however often it is called, a snapshot is reused for this long. */
const FRESH_MS = SECOND / 2;
/** After this the previous snapshot is used, so that a hung service cannot delay the answer. */
const MAX_WAIT_MS = 0.6 * SECOND;

const MAX_DESCRIBES_PER_CHECK = 60;

export type Monitor = AdminParts['monitor'];

/** Checks health from a plain timer in the server process, so that it works when no loop can run. */
export function startMonitor(sources: HealthSources, log: Logger, signal: AbortSignal): Monitor {
  const alerting = startAlerting(sources, log, signal);
  const { slack, interval } = sources.config.settings.health;
  const rules = healthRules(sources.config);
  const expected = expectedLoops(sources.config);
  let graceFromMs = Date.now();
  let latest: { snapshot: HealthSnapshot; atMs: number } | undefined;
  let collecting: Promise<HealthSnapshot> | undefined;
  let checksWithOutage = 0;
  const readWorkflows = createWorkflowReader(sources.temporal, {
    // Half the slack of the loops' thresholds.
    relistMs: slack / 2,
    recheckMs: 2.5 * interval,
    maxChecks: MAX_DESCRIBES_PER_CHECK,
  });

  function refresh(): Promise<HealthSnapshot> {
    return (collecting ??= collectHealth(sources, expected, readWorkflows).then((snapshot) => {
      // One slow answer is not an outage. If it restarted the grace period, load could hide a stall.
      if (checksWithOutage >= 2) graceFromMs = Date.now();
      checksWithOutage = Object.keys(snapshot.down).length > 0 ? checksWithOutage + 1 : 0;
      latest = { snapshot, atMs: Date.now() };
      collecting = undefined;
      return snapshot;
    }));
  }

  function judge(snapshot: HealthSnapshot): HealthReport {
    const failure = alerting.failure();
    const failureCounts = {
      ...snapshot.failureCounts,
      ...(failure !== null && { alerts: withFailure(undefined, failure) }),
    };
    return judgeHealth(expected, { ...snapshot, failureCounts }, rules, {
      nowMs: Date.now(),
      graceFromMs,
    });
  }

  async function keepChecking() {
    while (!signal.aborted) {
      const snapshot = await refresh();
      alerting.observe(judge(snapshot), snapshot);
      await pause(interval, signal);
    }
  }
  void keepChecking();

  return {
    unstoredAlerts: alerting.unstoredAlerts,
    async report() {
      if (Date.now() - (latest?.atMs ?? 0) > FRESH_MS)
        await Promise.race([refresh(), pause(MAX_WAIT_MS)]);
      if (latest) return judge(latest.snapshot);
      const starting = {
        subject: 'health',
        level: 'degraded',
        summary: 'The services have not answered yet',
        detail: null,
      } as const;
      return {
        ...judge({ down: {}, failureCounts: {} }),
        status: 'degraded',
        problems: [starting],
        services: { postgres: 'down', rabbitmq: 'down', temporal: 'down' },
      };
    },
  };
}
