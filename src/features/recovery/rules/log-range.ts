import type { LogEntry } from '../../../core/deliveries/github-log.js';
import type { LogPosition } from '../store/sources.js';

/** The spans that decide which entries of a log may be taken for missed. */
export interface LogLimits {
  overlapMs: number;
  /** How long GitHub keeps its log. */
  logMs: number;
  /** How long we keep a delivery. At least `logMs`. */
  retentionMs: number;
}

/** Past the log's length, a delivery that we do not hold may be one that we have deleted. */
export function readSince(
  { startsAt, checkedUntil }: Pick<LogPosition, 'startsAt' | 'checkedUntil'>,
  { overlapMs, logMs }: LogLimits,
  nowMs: number,
): Date {
  const overlapStartMs = (checkedUntil?.getTime() ?? 0) - overlapMs;
  return new Date(Math.max(startsAt.getTime(), overlapStartMs, nowMs - logMs));
}

/** A redelivery's event can be a whole log older than its entry, and so stored and since deleted. */
export function mayHaveBeenDeleted(
  { redelivery, deliveredAt }: Pick<LogEntry, 'redelivery' | 'deliveredAt'>,
  { logMs, retentionMs }: LogLimits,
  nowMs: number,
): boolean {
  return redelivery && deliveredAt.getTime() - logMs < nowMs - retentionMs;
}

/** Where a source stands once a page is committed. Only the last page moves the watermark. */
export function afterPage(
  position: LogPosition,
  { readAt, nextCursor }: { readAt: Date; nextCursor: string | null },
): LogPosition {
  const beganAt = position.scanBeganAt ?? readAt;
  return nextCursor === null
    ? { ...position, checkedUntil: beganAt, scanBeganAt: null, scanCursor: null }
    : { ...position, scanBeganAt: beganAt, scanCursor: nextCursor };
}
