import type { LogSource } from '../../../core/deliveries/github-log.js';
import { pause } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { counted, withCommas } from '../../../platform/text/counted.js';
import { drain } from '../consume.js';
import { findRecoveries, findUnstored, insertMissed } from '../store/missed-deliveries.js';
import { reopenRecoveries } from '../store/pending.js';
import type { AuditParts, Missing } from './read-logs.js';

const POLL_MS = SECOND / 4;

function stillMissing({ db, signal }: AuditParts, missing: Missing[]): Promise<Missing[]> {
  signal.throwIfAborted();
  return findUnstored(db, missing);
}

/**
 * A fresh entry that shows no failure may be on its way into the table. It gets as long as the
 * intake would give it. Whatever arrived while the logs were being read drops out here too.
 */
export async function waitForInFlight(parts: AuditParts, missing: Missing[]): Promise<Missing[]> {
  const { bodyTimeout, answerWithin } = parts.config.settings.intake;
  const startMs = Date.now();
  const isInFlight = ({ statusCode, deliveredAt }: Missing) =>
    (statusCode ?? 0) < 300 &&
    Date.now() < Math.min(deliveredAt.getTime() + SECOND, startMs) + bodyTimeout + answerWithin;
  for (let left = missing; ;) {
    left = await stillMissing(parts, left);
    const inFlight = left.filter(isInFlight).length;
    if (inFlight === 0) return left;
    parts.onProgress(
      `Waiting for ${counted(inFlight, 'delivery', 'deliveries')} that may be on the way.`,
    );
    await pause(POLL_MS, parts.signal);
  }
}

/**
 * Recovers as `hooks` does and through the same rows, so it needs no worker and can work beside
 * one. Returns what is missing once the rest is lost, or nothing has arrived for `waitMs`.
 */
export async function closeGaps(
  parts: AuditParts,
  sources: LogSource[],
  gaps: Missing[],
  waitMs: number,
): Promise<Missing[]> {
  const { db, signal, onProgress } = parts;
  const affected = sources.filter(({ name }) => gaps.some(({ source }) => source === name));
  for (const { name } of affected) {
    const entries = gaps.filter(({ source }) => source === name);
    await insertMissed(db, name, null, entries);
    await reopenRecoveries(db, name, entries);
  }
  let left = gaps;
  let lastArrivalMs = Date.now();
  while (left.length > 0) {
    onProgress(`Recovering: ${withCommas(left.length)} to go.`);
    await drain(affected, parts);
    const before = left.length;
    left = await stillMissing(parts, left);
    if (left.length < before) lastArrivalMs = Date.now();
    const recoveries = await findRecoveries(db, left);
    const isOver = [...recoveries.values()].every(({ state }) => state === 'lost');
    if (isOver || Date.now() - lastArrivalMs >= waitMs) break;
    await pause(POLL_MS, signal);
  }
  return left;
}
