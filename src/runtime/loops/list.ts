import { WorkflowNotFoundError } from '@temporalio/client';
import pMap from 'p-map';
import type { Temporal } from '../../platform/temporal/connection.js';
import { readTaskFailure } from '../../platform/temporal/task-failure.js';
import { CHECK_WORKERS } from '../upgrades/older-worker.js';
import { isLoopId, SUPERVISOR } from './contract.js';
import { sight } from './inspect.js';
import {
  PULSE_MEMO,
  type LoopPulse,
  type RunningWorkflow,
  type Sighting,
  type SupervisorPulse,
} from './memo.js';

const CALLS_AT_ONCE = 20;

/** Every workflow of ours that is running. The list lags a little, and has a gap at each `continueAsNew`. */
export function listRunning(temporal: Temporal, timeoutMs?: number): Promise<RunningWorkflow[]> {
  const taskQueue = JSON.stringify(temporal.taskQueue);
  const query = `ExecutionStatus = 'Running' AND (TaskQueue = ${taskQueue} OR WorkflowId STARTS_WITH 'worker:')`;
  return temporal.call(async (client) => {
    const running: RunningWorkflow[] = [];
    for await (const execution of client.workflow.list({ query })) {
      const { workflowId, runId, type, startTime, memo } = execution;
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- the typed ones omit Temporal's own
      const builds = (execution.searchAttributes.BuildIds ?? []) as string[];
      running.push({
        workflowId,
        runId,
        type,
        startedAt: startTime,
        pulse: memo?.[PULSE_MEMO] as LoopPulse | undefined,
        buildIds: builds.flatMap((build) => /^unversioned:(.+)/.exec(build)?.[1] ?? []),
      });
    }
    return running;
  }, timeoutMs);
}

export async function listRunningLoopIds(temporal: Temporal): Promise<string[]> {
  return (await listRunning(temporal)).map(({ workflowId }) => workflowId).filter(isLoopId);
}

export interface ReadingPace {
  /** For how long one list is used, once it has over 100 workflows. */
  relistMs: number;
  /** For how long a workflow whose task was not failing is not asked about again. */
  recheckMs: number;
  /** The most workflows that one reading asks about. Those with the oldest answer go first. */
  maxChecks: number;
}

const MANY_WORKFLOWS = 100;

/** Reads what health needs of Temporal. Only a call for each workflow tells whether its task is failing. */
export function createWorkflowReader(temporal: Temporal, pace: ReadingPace) {
  let running: RunningWorkflow[] = [];
  let relistAtMs = 0;
  let checks = new Map<string, { dueMs: number; failure?: string }>();

  async function check({ workflowId }: RunningWorkflow, timeoutMs: number): Promise<void> {
    const handle = temporal.client.workflow.getHandle(workflowId);
    const failure = await temporal
      .call(() => handle.describe(), timeoutMs)
      .then((description) => readTaskFailure(temporal, description, timeoutMs))
      .catch((error: unknown) => {
        if (error instanceof WorkflowNotFoundError) return undefined;
        throw error;
      });
    checks.set(workflowId, { failure, dueMs: Date.now() + (failure ? 0 : pace.recheckMs) });
  }

  async function relist(timeoutMs: number): Promise<void> {
    running = (await listRunning(temporal, timeoutMs)).filter(({ type }) => type !== CHECK_WORKERS);
    if (running.length > MANY_WORKFLOWS) relistAtMs = Date.now() + pace.relistMs;
    checks = new Map(
      running.map(({ workflowId: id }) => [id, checks.get(id) ?? { dueMs: Date.now() }]),
    );
    const dueMs = ({ workflowId }: RunningWorkflow) => checks.get(workflowId)?.dueMs ?? 0;
    const isUrgent = ({ workflowId }: RunningWorkflow) =>
      Number(workflowId.split(':').length < 3 || checks.get(workflowId)?.failure !== undefined);
    const due = running
      .filter((workflow) => dueMs(workflow) <= Date.now())
      .sort((a, b) => isUrgent(b) - isUrgent(a) || dueMs(a) - dueMs(b))
      .slice(0, pace.maxChecks);
    await pMap(due, (workflow) => check(workflow, timeoutMs), { concurrency: CALLS_AT_ONCE });
  }

  /** The supervisor, every running workflow, and those of `plannedIds` that are not running. */
  return async (plannedIds: string[], timeoutMs: number) => {
    const [supervisor] = await Promise.all([
      sight<SupervisorPulse>(temporal, SUPERVISOR, timeoutMs),
      Date.now() >= relistAtMs && relist(timeoutMs),
    ]);
    const workflows = running.map((workflow) => ({
      ...workflow,
      taskFailure: checks.get(workflow.workflowId)?.failure,
    }));
    const loops = new Map<string, Sighting<LoopPulse>>(
      workflows.map((workflow) => [workflow.workflowId, { ...workflow, kind: 'running' }]),
    );
    await pMap(
      plannedIds.filter((id) => !loops.has(id)),
      async (id) => loops.set(id, await sight(temporal, id, timeoutMs)),
      { concurrency: CALLS_AT_ONCE },
    );
    return { supervisor, loops, workflows };
  };
}

export type WorkflowReader = ReturnType<typeof createWorkflowReader>;
