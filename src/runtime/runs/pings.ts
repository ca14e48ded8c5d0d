import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Pinger } from '../../platform/healthchecks/pinger.js';
import type { Sql } from '../../platform/postgres/database.js';
import { ago } from '../../platform/postgres/time.js';
import type { Services } from '../services.js';
import type { Run, RunResult } from './run.js';

const DATABASE_TIMEOUT_MS = SECOND;

/**
 * Decides which pings a run sends. HealthChecks drops pings above 5 a minute and a run makes 3, so
 * only one run in `minInterval` is pinged. PostgreSQL keeps that count for all processes. When it
 * is down, which is when a `/fail` matters most, each process goes by what it has sent itself.
 */
export function createRunPings({ db, config }: Services, pinger: Pinger) {
  const { minInterval } = config.settings.pings;
  const lastStartMs = new Map<string, number>();
  /** The end ping that this process last sent while the table was unavailable. */
  const unrecorded = new Map<string, string>();
  const urlOf = ({ worker, repository, dryRun }: Run) =>
    repository !== null || dryRun ? undefined : config.env.pingUrls[worker];
  const orFallback = <T>(work: Promise<T>, fallback: T) =>
    withDeadline(work, DATABASE_TIMEOUT_MS, 'PostgreSQL').catch(() => fallback);

  return {
    /** Whether this run is one that is pinged in full. */
    async start(run: Run): Promise<boolean> {
      const url = urlOf(run);
      if (url === undefined) return false;
      const due = Date.now() - (lastStartMs.get(run.worker) ?? -Infinity) >= minInterval;
      if (!due || !(await orFallback(claimPingedRun(db, run, minInterval), true))) return false;
      lastStartMs.set(run.worker, Date.now());
      pinger.send({ url, kind: 'start', runId: run.runId });
      return true;
    },

    /** `unsaved` is the loop's run before this one, if that too could not be stored. */
    async end(result: RunResult, pinged: boolean, unsaved: RunResult | undefined) {
      const url = urlOf(result);
      if (url === undefined) return;
      const { worker, runId, event, failure } = result;
      const kind = endPing(result);
      const stored = await orFallback<string | null | undefined>(
        swapEndPing(db, worker, kind),
        undefined,
      );
      // In case of doubt the ping is sent, since a repeat is harmless and a lost ping is not.
      const maybeLast =
        stored === undefined
          ? [unrecorded.get(worker)]
          : [stored ?? 'success', unrecorded.get(worker) ?? kind, endPing(unsaved ?? result)];
      if (stored === undefined) unrecorded.set(worker, kind);
      else unrecorded.delete(worker);
      if (pinged) pinger.send({ url, kind: 'log', runId, body: JSON.stringify(event) });
      if (pinged || maybeLast.some((last) => last !== kind))
        pinger.send({ url, kind, runId, body: failure?.message });
    },
  };
}

const endPing = ({ failure }: RunResult) => (failure ? 'fail' : 'success');

/** True for one run in `intervalMs`, and again for that run if its activity is retried. */
async function claimPingedRun(sql: Sql, run: Run, intervalMs: number): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO worker_pings AS p (worker, run_id, started_at) VALUES ($1, $2, now())
     ON CONFLICT (worker) DO UPDATE SET run_id = $2, started_at = now()
     WHERE p.run_id = $2 OR p.started_at <= ${ago('$3')}
     RETURNING 1`,
    [run.worker, run.runId, intervalMs],
  );
  return rows.length > 0;
}

/** Records how a run ended, and returns how the one before it did. */
async function swapEndPing(sql: Sql, worker: string, kind: string): Promise<string | null> {
  const [row] = await sql.query<{ previous: string | null }>(
    `INSERT INTO worker_pings (worker, last_end) VALUES ($1, $2)
     ON CONFLICT (worker) DO UPDATE SET last_end = $2
     RETURNING (SELECT last_end FROM worker_pings WHERE worker = $1) AS previous`,
    [worker, kind],
  );
  return row?.previous ?? null;
}
