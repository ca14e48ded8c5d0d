import { randomUUID } from 'node:crypto';
import type { Temporal } from '../../platform/temporal/connection.js';
import {
  RECONCILE_SIGNAL,
  SUPERVISOR,
  type Plan,
  type StartRequest,
  type SupervisorStatus,
} from '../loops/contract.js';
import { inspect, type NoAnswer } from '../loops/inspect.js';

export type SupervisorReport = Omit<SupervisorStatus, 'state'> & {
  state: SupervisorStatus['state'] | NoAnswer['state'];
};

/** Returns the id under which the supervisor will answer. */
export async function requestStart(temporal: Temporal, plan: Plan): Promise<string> {
  const request: StartRequest = { requestId: randomUUID(), plan };
  await temporal.call((client) =>
    client.workflow.signalWithStart(SUPERVISOR, {
      workflowId: SUPERVISOR,
      taskQueue: temporal.taskQueue,
      signal: RECONCILE_SIGNAL,
      signalArgs: [request],
    }),
  );
  return request.requestId;
}

export async function readSupervisor(temporal: Temporal): Promise<SupervisorReport> {
  const reply = await inspect<SupervisorStatus>(temporal, SUPERVISOR);
  return 'answer' in reply ? reply.answer : { ...reply.noAnswer, loops: [], answers: [] };
}
