import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { classifyError, isOutage, type Failure } from '../../platform/errors.js';
import type { Pinger } from '../../platform/healthchecks/pinger.js';
import type { Logger } from '../../platform/log.js';
import { readSchema } from '../../platform/postgres/migrate.js';
import type { WorkerDefinition } from '../define-worker.js';
import { invalidRunFailure, planCycle } from '../plan.js';
import type { Services } from '../services.js';
import { runLogger } from '../step.js';
import { createRunPings } from './pings.js';
import type { Run, RunResult } from './run.js';
import { recordRunEnd, recordRunStart } from './store.js';
import { tallyRun } from './totals.js';

/** Recording a run never delays a cycle for longer. It is the steps that report a hung database. */
const BOOKKEEPING_MS = 2 * SECOND;
const MAX_UNSAVED_RUNS = 20;

export type LoopActivities = ReturnType<typeof createLoopActivities>;

/** The two activities around every run of every worker. Neither fails for an outage. */
export function createLoopActivities(
  services: Services,
  workers: readonly WorkerDefinition[],
  pinger: Pinger,
) {
  const { db, config } = services;
  const pings = createRunPings(services, pinger);
  const withinLimit = <T>(work: Promise<T>) => withDeadline(work, BOOKKEEPING_MS, 'PostgreSQL');
  const workerOf = (run: Run) => workers.find(({ name }) => name === run.worker);
  const tally = (run: RunResult) => tallyRun(run, workerOf(run)?.repairs?.(run.event));

  async function schemaFailure(): Promise<Failure | null> {
    try {
      // A newer schema fails no run: migrations only add, and this process is about to step aside.
      const { pending } = await withinLimit(readSchema(db));
      if (pending.length === 0) return null;
      const message = 'The database schema is behind this code. Run `hookwarden migrate`.';
      return { errorClass: 'service', message };
    } catch (error) {
      return classifyError(error);
    }
  }

  return {
    beginRun: async (run: Run, explicitWindowMs?: number | null) => {
      const worker = workerOf(run);
      if (!worker) throw new Error(`This process has no worker named ${run.worker}.`);
      const log = runLogger(services.log, run);
      log.debug({ trigger: run.trigger }, 'run started');
      const [failure, pinged] = await Promise.all([
        invalidRunFailure(worker, run, config) ?? schemaFailure(),
        pings.start(run),
        withinLimit(recordRunStart(db, run)).catch((err: unknown) => {
          log.debug({ err }, "the run's start was not recorded");
        }),
      ]);
      return {
        plan: planCycle(worker, config, run, explicitWindowMs ?? undefined),
        failure,
        pinged,
      };
    },

    /** Returns the runs that are still not stored, for the loop to pass in again. */
    finishRun: async (
      result: RunResult,
      { pinged, unsaved }: { pinged: boolean; unsaved: RunResult[] },
    ): Promise<RunResult[]> => {
      const log = runLogger(services.log, result);
      logResult(log, result);
      const runs = [...unsaved, result].slice(-MAX_UNSAVED_RUNS);
      const [left] = await Promise.all([
        withinLimit(recordRunEnd(db, runs.map(tally))).then(
          () => [],
          (err: unknown) => {
            log.warn({ err }, 'the run is not recorded yet');
            return runs;
          },
        ),
        pings.end(result, pinged, unsaved.at(-1)),
      ]);
      return left;
    },
  };
}

function logResult(log: Logger, { event, failure, outcome }: RunResult) {
  const level = !failure ? 'info' : isOutage(failure.errorClass) ? 'warn' : 'error';
  // The logger already adds what it is bound to, and would write those keys twice.
  const bound = log.bindings();
  const fields = Object.fromEntries(Object.entries(event).filter(([key]) => !(key in bound)));
  log[level]({ ...fields, ...(failure && { error_class: failure.errorClass }) }, `run ${outcome}`);
}
