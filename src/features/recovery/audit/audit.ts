import { DAY, DURATION_EXAMPLES, parseDuration } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import type { GitHub } from '../../../platform/github/client.js';
import type { Recovery } from '../attempt.js';
import { summarizeAudit, type AuditOptions, type AuditReport } from '../rules/audit.js';
import { logLimitsOf, logSources } from '../sources.js';
import { findRecoveries } from '../store/missed-deliveries.js';
import { closeGaps, waitForInFlight } from './gaps.js';
import { readLogs } from './read-logs.js';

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
