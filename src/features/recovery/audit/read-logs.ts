import pMap from 'p-map';
import {
  openDeliveryLog,
  type LogEntry,
  type LogPage,
  type LogSource,
} from '../../../core/deliveries/github-log.js';
import { backoffMs } from '../../../platform/backoff.js';
import { pause } from '../../../platform/deadline.js';
import { describeDuration, MINUTE } from '../../../platform/duration.js';
import { classifyError, isOutage } from '../../../platform/errors.js';
import { counted, withCommas } from '../../../platform/text/counted.js';
import type { Recovery } from '../attempt.js';
import { mayHaveBeenDeleted, type LogLimits } from '../rules/log-range.js';
import { describeLogFailure, SOURCES_AT_A_TIME } from '../sources.js';
import { findUnstored } from '../store/missed-deliveries.js';
import { findLogPositions } from '../store/sources.js';

export type AuditParts = Recovery & { onProgress: (words: string) => void };
export type Missing = LogEntry & { source: string };

const TRIES_PER_PAGE = 3;
const LONGEST_WAIT_MS = 2 * MINUTE;

/** Reads every log back to `since`. One that fails is a problem, and the others are still read. */
export async function readLogs(
  parts: AuditParts,
  sources: LogSource[],
  { since, limits, includeEarlier }: { since: Date; limits: LogLimits; includeEarlier: boolean },
) {
  const { db, github, signal, onProgress } = parts;
  const positions = await findLogPositions(
    db,
    sources.map(({ name }) => name),
  );
  const logged = new Set<string>();
  const earlier = new Set<string>();
  const missing = new Map<string, Missing>();
  const problems: string[] = [];

  async function compare(source: string, entries: LogEntry[]) {
    const startsAt = positions.find((it) => it.source === source)?.startsAt ?? since;
    const unstored = new Set((await findUnstored(db, entries)).map(({ guid }) => guid));
    for (const entry of entries) {
      const { guid, deliveredAt } = entry;
      if (unstored.has(guid)) {
        if (mayHaveBeenDeleted(entry, limits, Date.now())) continue;
        if (deliveredAt < startsAt && !includeEarlier) {
          earlier.add(guid);
          continue;
        }
        // The last attempt stays in the log longest.
        const other = missing.get(guid);
        if (!other || other.deliveredAt < deliveredAt) missing.set(guid, { ...entry, source });
      }
      logged.add(guid);
    }
  }

  async function read(source: LogSource) {
    const deliveryLog = openDeliveryLog(github, source, { priority: 'essential', signal });
    let unreadable = 0;
    let cursor: string | null = null;
    do {
      const page: LogPage = await withRetries(parts, () => deliveryLog.page(since, cursor));
      await compare(source.name, page.entries);
      unreadable += page.unreadable;
      cursor = page.nextCursor;
      if (cursor !== null) onProgress(`Reading GitHub's log: ${withCommas(logged.size)} so far.`);
    } while (cursor !== null);
    if (unreadable > 0) {
      problems.push(
        `The delivery log of ${source.name} has ${counted(unreadable, 'entry', 'entries')} with no usable GUID, event or time. Look at it in the hook's settings.`,
      );
    }
  }

  await pMap(
    sources,
    (source) =>
      read(source).catch((error: unknown) => problems.push(describeLogFailure(source.name, error))),
    { concurrency: SOURCES_AT_A_TIME },
  );
  signal.throwIfAborted();
  return {
    logged: logged.size,
    earlier: [...earlier].filter((guid) => !logged.has(guid)).length,
    missing: [...missing.values()],
    problems: problems.sort(),
  };
}

/** One 502 among hundreds of pages should not cost the whole audit. */
async function withRetries<T>(
  { config, signal, onProgress }: AuditParts,
  ask: () => Promise<T>,
): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await ask();
    } catch (error) {
      const { errorClass, message, retryAfterMs } = classifyError(error);
      const waitMs = backoffMs(config.settings.backoff, { errorClass, count }, retryAfterMs);
      if (!isOutage(errorClass) || count === TRIES_PER_PAGE || waitMs > LONGEST_WAIT_MS)
        throw error;
      onProgress(`${message}. Trying again in ${describeDuration(waitMs)}.`);
      await pause(waitMs, signal);
    }
  }
}
