import { randomUUID } from 'node:crypto';
import { ClassedError } from '../../platform/errors.js';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { fromNow } from '../../platform/postgres/time.js';
import type { StepContext } from '../../runtime/step.js';

/** Runs `check` unless another run is checking. Its signal also aborts if the lease is lost. */
export async function withCheckLease<Result>(
  { run, log, signal }: StepContext,
  db: Database,
  leaseMs: number,
  check: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  const holder = randomUUID();
  if (!(await takeCheckLease(db, run.runId, holder, leaseMs))) return undefined;

  const lost = new AbortController();
  // Either way the lease runs out by itself.
  const note = (err: unknown) => log.debug({ err }, "the check's lease was not updated");
  const renewal = setInterval(() => {
    renewCheckLease(db, holder, leaseMs).then((held) => {
      if (!held)
        lost.abort(new ClassedError('service', 'The check stalled, and another took over'));
    }, note);
  }, leaseMs / 3);
  try {
    return await check(AbortSignal.any([signal, lost.signal]));
  } finally {
    clearInterval(renewal);
    await releaseCheckLease(db, holder).catch(note);
  }
}

// The lease that lets one check run at a time. It is a row and not an advisory lock, which would
// need a connection of its own, and which a frozen process would never give up.

/** A later attempt of the same run takes the lease from the earlier one. */
export async function takeCheckLease(
  sql: Sql,
  runId: string,
  holder: string,
  leaseMs: number,
): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_hook_check
     SET run_id = $1, holder = $2, held_until = ${fromNow('$3')}
     WHERE run_id = $1 OR held_until <= now() RETURNING 1`,
    [runId, holder, leaseMs],
  );
  return rows.length > 0;
}

/** False if someone else has the lease by now. */
async function renewCheckLease(sql: Sql, holder: string, leaseMs: number): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_hook_check SET held_until = ${fromNow('$2')}
     WHERE holder = $1 RETURNING 1`,
    [holder, leaseMs],
  );
  return rows.length > 0;
}

async function releaseCheckLease(sql: Sql, holder: string) {
  await sql.query(
    `UPDATE github_hook_check SET run_id = NULL, holder = NULL, held_until = '-infinity'
     WHERE holder = $1`,
    [holder],
  );
}
