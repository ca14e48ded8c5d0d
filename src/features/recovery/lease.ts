import { randomUUID } from 'node:crypto';
import { ClassedError } from '../../platform/errors.js';
import type { Database } from '../../platform/postgres/database.js';
import type { StepContext } from '../../runtime/step.js';
import { releaseCheckLease, renewCheckLease, takeCheckLease } from './store/check-lease.js';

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
