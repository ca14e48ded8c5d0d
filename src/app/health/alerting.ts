import { createDirectAlerts } from '../../core/alerts/direct.js';
import { raiseAlerts, withdrawAlerts } from '../../core/alerts/raise.js';
import type { Observation } from '../../core/alerts/rules/alert.js';
import { ALERT_QUEUE_TASK, startAlertSender } from '../../core/alerts/sender.js';
import { featuresOf } from '../../core/feature.js';
import type { Logger } from '../../platform/log.js';
import { trackFailures } from '../../runtime/health/failures.js';
import { reportProcessHealth } from '../../runtime/health/process-reporter.js';
import type { HealthReport } from '../../runtime/health/report.js';
import { healthRules, type HealthSources } from './collect.js';
import { queuedObservations, urgentObservations } from './rules/alerts.js';
import type { HealthSnapshot } from './rules/judge.js';

/** Raises and sends the alerts that follow from the server's health checks. */
export function startAlerting({ db, config }: HealthSources, log: Logger, signal: AbortSignal) {
  const { alerts } = config.settings;
  const direct = createDirectAlerts(alerts, log, signal);
  const failures = trackFailures(log);
  const sender = startAlertSender({ db, log, failures }, alerts, signal);
  const raises = failures.counter(ALERT_QUEUE_TASK);
  void reportProcessHealth({ db, log }, () => ({ failureCounts: failures.counts() }), signal);
  let raising: Promise<unknown> | undefined;
  const { backgroundTasks } = healthRules(config);
  const prefixes = featuresOf(config).flatMap((feature) => feature.healthSubjectPrefix ?? []);
  const lastSubjects = new Map<string, string>();

  async function raise(observations: Observation[]) {
    await raiseAlerts(db, alerts, log, observations);
    for (const prefix of prefixes) {
      const subjects = observations
        .map(({ subject }) => subject)
        .filter((subject) => subject.startsWith(prefix));
      // Only after a change. Otherwise two servers with different settings would take turns to
      // raise and withdraw the same alert.
      const key = JSON.stringify(subjects.toSorted());
      if (lastSubjects.get(prefix) === key) continue;
      await withdrawAlerts(db, alerts, log, { prefix, watched: subjects });
      lastSubjects.set(prefix, key);
    }
  }

  return {
    unstoredAlerts: direct.subjects,
    /** Why the last alert could not be posted, or null. */
    failure: () => direct.failure() ?? sender.failure(),
    observe(report: HealthReport, snapshot: HealthSnapshot): void {
      if (signal.aborted) return;
      direct.observe(urgentObservations(report, backgroundTasks));
      if (report.services.postgres === 'down') return;
      // Not awaited: a slow database must not delay the next check, which may find an outage.
      raising ??= raises
        .watch(raise(queuedObservations(report, snapshot)))
        .finally(() => (raising = undefined));
    },
  };
}
