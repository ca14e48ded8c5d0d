// A cancellation reaches a step only with the answer to a heartbeat. So that heartbeats can be rare, the
// process that runs the workflow tells the others when one is worth sending.

import { EventEmitter } from 'node:events';
import type { InjectedSinks } from '@temporalio/worker';
import { listen } from '../platform/postgres/listen.js';
import type { Sql } from '../platform/postgres/database.js';
import type { LoopSinks } from './loops/contract.js';

const CHANNEL = 'hookwarden_cancellations';

/** Emits a workflow's id. */
export const cancellations = new EventEmitter().setMaxListeners(0);

/** Listens until the signal. */
export function cancellationSinks(
  db: Sql,
  url: string,
  signal: AbortSignal,
): InjectedSinks<LoopSinks> {
  void listen(
    url,
    CHANNEL,
    signal,
    (workflowId) => workflowId && cancellations.emit('workflow', workflowId),
  );
  return {
    loop: {
      cancelsStep: {
        fn({ workflowId }) {
          cancellations.emit('workflow', workflowId);
          db.query('SELECT pg_notify($1, $2)', [CHANNEL, workflowId]).catch(() => undefined);
        },
      },
    },
  };
}
