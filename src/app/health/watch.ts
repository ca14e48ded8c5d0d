import { createDirectAlerts } from '../../core/alerts/direct.js';
import { raiseAlerts } from '../../core/alerts/raise.js';
import { startAlertSender } from '../../core/alerts/sender.js';
import type { Logger } from '../../platform/log.js';
import { trackFailures } from '../../runtime/health/failures.js';
import { reportOutside } from '../../runtime/health/process-reporter.js';
import type { Watched } from './collect.js';
import { startMonitor, type Monitor } from './monitor.js';
import { queuedObservations, urgentObservations } from './rules/alerts.js';

/** The server's monitor, with the alerts that it raises and their senders. */
export function startWatch(watched: Watched, log: Logger, signal: AbortSignal): Monitor {
  const { db, config } = watched;
  const { alerts } = config.settings;
  const direct = createDirectAlerts(alerts, log, signal);
  const failures = trackFailures(log);
  const sender = startAlertSender({ db, log, failures }, alerts, signal);
  const raises = failures.counter('alert-queue');
  void reportOutside({ db, log }, () => ({ troubles: failures.troubles() }), signal);
  let raising: Promise<unknown> | undefined;

  return startMonitor(watched, {
    signal,
    alertFailure: () => direct.failure() ?? sender.failure(),
    onLook(report, seen) {
      if (signal.aborted) return;
      direct.observe(urgentObservations(report));
      if (report.services.postgres === 'down') return;
      // Not awaited: a slow database must not hold up the next look, which may be the urgent one.
      raising ??= raises
        .watch(raiseAlerts(db, alerts, log, queuedObservations(report, seen)))
        .finally(() => (raising = undefined));
    },
  });
}
