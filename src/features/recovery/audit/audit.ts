import type { AuditOptions, AuditReport } from '../../../contracts/recovery.js';
import type { LogSource } from '../../../core/deliveries/github-log.js';
import { pause } from '../../../platform/deadline.js';
import { DAY, DURATION_EXAMPLES, parseDuration, SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import type { GitHub } from '../../../platform/github/client.js';
import { counted, withCommas } from '../../../platform/text/counted.js';
import type { Recovery } from '../attempt.js';
import { drain } from '../consume.js';
import { summarizeAudit } from '../rules/audit.js';
import { logLimitsOf, logSources } from '../sources.js';
import { findRecoveries, findUnstored, insertMissed } from '../store/missed-deliveries.js';
import { reopenRecoveries } from '../store/pending.js';
import { readLogs, type AuditParts, type Missing } from './read-logs.js';

export interface Auditor extends Omit<Recovery, 'github' | 'settings'> {
  github: GitHub | null;
  onProgress?: (words: string) => void;
}

/** Compares GitHub's delivery logs with what we hold. It writes only with `recover`. */
export async function audit(auditor: Auditor, options: AuditOptions): Promise<AuditReport> {
  const { config, db, github, onProgress = () => undefined } = auditor;
  const { recover = false, includeEarlier = false, wait = '1m' } = options;
  const waitMs = parseDuration(wait);
  if (waitMs === undefined)
    throw new UsageError(`The wait must be a duration, such as ${DURATION_EXAMPLES}.`);
  if (options.since && options.since.getTime() > Date.now())
    throw new UsageError(
      'That time is in the future, so nothing would be compared. Give an earlier one.',
    );
  if (!github) {
    throw new UsageError(
      "GitHub's log cannot be read without credentials. Give this process GITHUB_APP_ID with its key, or GITHUB_TOKEN.",
    );
  }
  const settings = config.settings.workers.hooks;
  const sources = [...logSources(github, settings).values()];
  if (sources.length === 0) {
    throw new UsageError(
      'There is no delivery log to compare with. List the hooks that point at Hookwarden in workers.hooks.sources.',
    );
  }

  const limits = logLimitsOf(config, settings);
  const logStartMs = Date.now() - limits.logMs;
  // GitHub's times are whole seconds.
  const since = new Date(Math.max(options.since?.getTime() ?? 0, logStartMs));
  since.setUTCMilliseconds(0);
  const parts = { ...auditor, github, settings, onProgress };
  const { logged, earlier, missing, problems } = await readLogs(parts, sources, {
    since,
    limits,
    includeEarlier,
  });
  const found = await waitForInFlight(parts, missing);
  const left = recover ? await closeGaps(parts, sources, found, Math.min(waitMs, DAY)) : found;
  const recoveries = await findRecoveries(db, left);
  const counts = { logged, held: logged - left.length, problems };
  return {
    ...summarizeAudit(counts),
    ...counts,
    since,
    recovered: found.length - left.length,
    earlier,
    gaps: left
      .toSorted((a, b) => a.deliveredAt.getTime() - b.deliveredAt.getTime())
      .map(({ guid, source, event, action, statusCode, deliveredAt }) => ({
        id: guid,
        source,
        event,
        action,
        statusCode,
        deliveredAt,
        expiresAt: new Date(deliveredAt.getTime() + limits.logMs),
        reason: recoveries.get(guid)?.reason ?? null,
      })),
    sources: sources.map(({ name }) => name),
  };
}

const POLL_MS = SECOND / 4;

function stillMissing({ db, signal }: AuditParts, missing: Missing[]): Promise<Missing[]> {
  signal.throwIfAborted();
  return findUnstored(db, missing);
}

/**
 * A fresh entry that shows no failure may be on its way into the table. It gets as long as the
 * intake would give it. Whatever arrived while the logs were being read drops out here too.
 */
async function waitForInFlight(parts: AuditParts, missing: Missing[]): Promise<Missing[]> {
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
async function closeGaps(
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
