import pMap from 'p-map';
import { announce } from '../../core/deliveries/announce.js';
import {
  openDeliveryLog,
  type DeliveryLog,
  type LogEntry,
  type LogSource,
} from '../../core/deliveries/github-log.js';
import { ClassedError, classifyError, describeError } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import type { Logger } from '../../platform/log.js';
import { listVerdicts, recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { withCheckLease } from './lease.js';
import { afterPage, mayHaveBeenDeleted, readSince, type LogLimits } from './rules/log-range.js';
import type { HooksSettings } from './settings.js';
import { describeLogFailure, logLimitsOf, logSources, SOURCES_AT_A_TIME } from './sources.js';
import {
  countFoundBy,
  findRecoveries,
  findUnstored,
  insertMissed,
} from './store/missed-deliveries.js';
import { markArrived } from './store/pending.js';
import {
  findLogPositions,
  registerSources,
  saveLogPosition,
  type LogPosition,
} from './store/sources.js';

export interface CheckOutcome {
  queued: number;
  skipped?: 'no_credentials' | 'no_sources' | 'overlap';
  /** Time ran out, and the next check goes on from there. */
  unfinished?: boolean;
}

const FAILURES_NAMED = 3;

export async function checkDeliveryLogs(
  step: StepContext,
  services: Services,
  settings: HooksSettings,
): Promise<CheckOutcome> {
  const { db, github } = services;
  if (!github) return { queued: 0, skipped: 'no_credentials' };
  const sources = logSources(github, settings);
  if (sources.size === 0) return { queued: 0, skipped: 'no_sources' };

  const check = (signal: AbortSignal) =>
    readLogs({ ...step, signal }, { ...services, github }, settings, sources);
  // A dry run writes nothing, and must not make a real check skip.
  const whole = step.run.dryRun
    ? await check(step.signal)
    : await withCheckLease(step, db, settings.checkLease, check);
  return {
    queued: await countQueued(step, services),
    ...(whole === undefined && { skipped: 'overlap' }),
    ...(whole === false && { unfinished: true }),
  };
}

/** Counted from the rows, so that it covers every attempt of the run. */
export async function countQueued({ run }: StepContext, { db }: Services): Promise<number> {
  return run.dryRun ? (await listVerdicts(db, run.runId)).length : countFoundBy(db, run.runId);
}

/** Whether every log was read to its end. If any failed, throws once the others are done. */
async function readLogs(
  step: StepContext,
  services: Services & { github: GitHub },
  settings: HooksSettings,
  sources: Map<string, LogSource>,
): Promise<boolean> {
  const { db, github } = services;
  const { run, signal } = step;
  if (!run.dryRun) {
    await registerSources(db, [...sources.keys()]);
    await markArrived(db, 'lost');
  }
  const positions = await findLogPositions(db, [...sources.keys()]);
  const limits = logLimitsOf(services.config, settings);
  const deadlineMs = Date.now() + settings.checkTime;
  const record = recorder(step, services);
  const failures: { source: string; error: unknown }[] = [];

  const finished = await pMap(
    positions,
    (position) => {
      const { source } = position;
      const log = step.log.child({ source });
      const options = { priority: 'essential', signal } as const;
      const deliveryLog = openDeliveryLog(github, sources.get(source) as LogSource, options);
      return readLog(deliveryLog, position, { limits, deadlineMs, log, record }).catch(
        (error: unknown) => {
          if (!signal.aborted)
            log.warn({ reason: describeError(error) }, 'a delivery log could not be checked');
          failures.push({ source, error });
          return false;
        },
      );
    },
    { concurrency: SOURCES_AT_A_TIME },
  );
  signal.throwIfAborted();
  if (failures.length > 0) throw failureOf(failures);
  return finished.every(Boolean);
}

function recorder({ run, log }: StepContext, { db, publisher }: Services): Reader['record'] {
  async function recordDryRun(source: string, missing: LogEntry[]) {
    const recorded = await findRecoveries(db, missing);
    const verdicts = missing
      .filter(({ guid }) => !recorded.has(guid))
      .map(({ guid, event, deliveredAt }) => ({
        subject: `delivery ${guid}`,
        verdict: 'queue',
        detail: `${event} at ${deliveredAt.toISOString()}, in the log of ${source}`,
      }));
    await recordVerdicts(db, run, verdicts);
  }

  return async (entries, position) => {
    const missing = await findUnstored(db, entries);
    if (run.dryRun) return recordDryRun(position.source, missing);
    announce(
      publisher,
      'github-hooks',
      await insertMissed(db, position.source, run.runId, missing),
      log,
    );
    await saveLogPosition(db, position);
  };
}

/** It carries no wait of GitHub's: the loop would sit that out, and the other sources with it. */
function failureOf(failures: { source: string; error: unknown }[]): ClassedError {
  const named = failures
    .slice(0, FAILURES_NAMED)
    .map(({ source, error }) => describeLogFailure(source, error));
  const more = failures.length - named.length;
  if (more > 0) named.push(`The log names ${more} more.`);
  return new ClassedError(classifyError(failures[0]?.error).errorClass, named.join(' '));
}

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
async function readLog(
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
