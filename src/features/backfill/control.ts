import { randomUUID } from 'node:crypto';
import { WorkflowNotFoundError } from '@temporalio/client';
import {
  isOver,
  type BackfillOptions,
  type BackfillReport,
  type StartedBackfill,
} from '../../contracts/backfill.js';
import { UsageError } from '../../platform/errors.js';
import { parseRepositoryName } from '../../platform/github/repository-name.js';
import type { Database } from '../../platform/postgres/database.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { inspect } from '../../runtime/loops/inspect.js';
import {
  BACKFILL,
  covers,
  describeBackfill,
  type Backfill,
  type BackfillStatus,
} from './rules/contract.js';
import { listChanges, summarizeBackfill } from './store/findings.js';

export class OtherBackfillError extends Error {}

type BackfillState = Pick<BackfillReport, 'state' | 'detail'> & { waitingUntil?: Date | null };

/** Starts, reads and cancels the one backfill. Its counts come from its rows, and its state from Temporal. */
export function controlBackfill(temporal: Temporal, db: Database) {
  const handle = () => temporal.client.workflow.getHandle(BACKFILL);

  /** The latest that Temporal remembers. One that was started by hand has no memo until a worker takes it. */
  async function describe() {
    const execution = await temporal.call(() => handle().describe()).catch(unlessNotFound);
    const backfill = execution?.memo?.[BACKFILL] as Backfill | undefined;
    return execution && backfill && { backfill, status: execution.status.name };
  }

  async function readState(status: string): Promise<BackfillState> {
    if (status === 'COMPLETED') return { state: 'finished', detail: 'Finished.' };
    if (status === 'TERMINATED' || status === 'CANCELLED')
      return { state: 'cancelled', detail: 'It was cancelled. What it had written stays.' };
    const seen = await inspect<BackfillStatus>(temporal, BACKFILL);
    if ('answer' in seen) {
      const { detail, waitingUntil } = seen.answer;
      return waitingUntil === null
        ? { state: 'running', detail }
        : { state: 'waiting', detail, waitingUntil: new Date(waitingUntil) };
    }
    const { state, detail } = seen.noAnswer;
    // Otherwise the workflow has only just ended, and the next poll says how.
    if (state === 'stalled') return { state: 'waiting', detail };
    return state === 'failed' || state === 'no-worker'
      ? { state, detail }
      : { state: 'running', detail: 'Ending.' };
  }

  return {
    async start({
      repository: typed,
      dryRun = false,
    }: BackfillOptions = {}): Promise<StartedBackfill> {
      const repository = typed === undefined ? null : parseRepositoryName(typed);
      if (repository === undefined)
        throw new UsageError("The repository must be owner/name, or a repository's URL.");
      const asked: Backfill = { id: randomUUID(), repository, dryRun };
      await temporal.call(({ workflow }) =>
        workflow.start(BACKFILL, {
          workflowId: BACKFILL,
          taskQueue: temporal.taskQueue,
          args: [asked],
          memo: { [BACKFILL]: asked },
          workflowIdConflictPolicy: 'USE_EXISTING',
        }),
      );
      const running = (await describe())?.backfill;
      if (running && covers(running, asked))
        return { id: running.id, attached: running.id !== asked.id };
      throw new OtherBackfillError(
        `A ${running ? describeBackfill(running) : 'backfill'} is running, and only one runs at a time. Ask for the same to follow it, or cancel it.`,
      );
    },

    async get(): Promise<BackfillReport | undefined> {
      const latest = await describe();
      if (!latest) return undefined;
      const { backfill, status } = latest;
      const current = await readState(status);
      const changes = backfill.dryRun && isOver(current) ? await listChanges(db, backfill.id) : [];
      return {
        ...backfill,
        waitingUntil: null,
        ...current,
        ...(await summarizeBackfill(db, backfill.id)),
        changes,
      };
    },

    /** False if none was running. It has nothing to wind down, so this needs no worker. */
    async cancel(): Promise<boolean> {
      const ended = await temporal
        .call(() => handle().terminate('cancelled'))
        .catch(unlessNotFound);
      return ended !== undefined;
    },
  };
}

function unlessNotFound(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
