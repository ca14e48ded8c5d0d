import type { DeliveryLog, LogEntry } from '../../core/deliveries/github-log.js';
import { isRefusal } from '../../platform/github/errors.js';
import type { Logger } from '../../platform/log.js';
import { afterPage, mayHaveBeenDeleted, readSince, type LogLimits } from './rules/log-range.js';
import type { LogPosition } from './store/sources.js';

export interface Reader {
  limits: LogLimits;
  /** No page is started after this. */
  deadlineMs: number;
  log: Logger;
  /** Commits what is missing of these entries, and only then the position. */
  record: (entries: LogEntry[], position: LogPosition) => Promise<void>;
}

/**
 * Finishes the scan that an earlier check left, if any, and then makes one from the newest entry.
 * False if time ran out first.
 */
export async function readLog(
  deliveryLog: DeliveryLog,
  start: LogPosition,
  { limits, deadlineMs, log, record }: Reader,
): Promise<boolean> {
  if ((start.checkedUntil ?? start.startsAt).getTime() < Date.now() - limits.logMs) {
    log.warn("the last check is older than GitHub's delivery log, so some deliveries may be lost");
  }
  let position = start;
  let resumed = position.scanCursor !== null;
  while (Date.now() < deadlineMs) {
    const since = readSince(position, limits, Date.now());
    const page = await deliveryLog.page(since, position.scanCursor).catch((error: unknown) => {
      if (resumed && isRefusal(error, 400, 404, 410, 422)) return undefined;
      throw error;
    });
    if (!page) {
      // GitHub does not say how long a cursor lasts.
      position = { ...position, scanBeganAt: null, scanCursor: null };
      resumed = false;
      continue;
    }
    if (page.unreadable > 0) {
      log.warn({ entries: page.unreadable }, 'entries of a delivery log could not be read');
    }
    position = afterPage(position, page);
    await record(
      page.entries.filter((entry) => !mayHaveBeenDeleted(entry, limits, Date.now())),
      position,
    );
    if (position.scanCursor !== null) continue;
    if (!resumed) return true;
    resumed = false;
  }
  return false;
}
