import pMap from 'p-map';
import type { Temporal } from '../../platform/temporal/connection.js';
import { isLoopId, SUPERVISOR } from './contract.js';
import { describeWorkflow } from './inspect.js';
import {
  STATUS_MEMO_KEY,
  type LoopMemo,
  type RunningWorkflow,
  type WorkflowDescription,
  type SupervisorMemo,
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
        memo: memo?.[STATUS_MEMO_KEY] as LoopMemo | undefined,
        buildIds: builds.flatMap((build) => /^unversioned:(.+)/.exec(build)?.[1] ?? []),
      });
    }
    return running;
  }, timeoutMs);
}

export async function listRunningLoopIds(temporal: Temporal): Promise<string[]> {
  return (await listRunning(temporal)).map(({ workflowId }) => workflowId).filter(isLoopId);
}

export interface ReadLimits {
  /** How long a list is cached, once it has over 100 workflows. */
  relistMs: number;
  /** How long to wait before describing a workflow again, if its task was not failing. */
  recheckMs: number;
  /** The most workflows to describe in one read. Those checked longest ago go first. */
  maxChecks: number;
}

const MANY_WORKFLOWS = 100;

/** Reads what health needs from Temporal. It takes a call for each workflow to learn whether its task is failing. */
export function createWorkflowReader(temporal: Temporal, limits: ReadLimits) {
  let running: RunningWorkflow[] = [];
  let relistAtMs = 0;
  let checks = new Map<string, { dueMs: number; failure?: string }>();

  async function check({ workflowId }: RunningWorkflow, timeoutMs: number) {
    const description = await describeWorkflow(temporal, workflowId, timeoutMs);
    const failure = description.kind === 'running' ? description.taskFailure : undefined;
    checks.set(workflowId, { failure, dueMs: Date.now() + (failure ? 0 : limits.recheckMs) });
  }

  async function relist(timeoutMs: number) {
    running = await listRunning(temporal, timeoutMs);
    if (running.length > MANY_WORKFLOWS) relistAtMs = Date.now() + limits.relistMs;
    checks = new Map(
      running.map(({ workflowId: id }) => [id, checks.get(id) ?? { dueMs: Date.now() }]),
    );
    const dueMs = ({ workflowId }: RunningWorkflow) => checks.get(workflowId)?.dueMs ?? 0;
    const isUrgent = ({ workflowId }: RunningWorkflow) =>
      Number(workflowId.split(':').length < 3 || checks.get(workflowId)?.failure !== undefined);
    const due = running
      .filter((workflow) => dueMs(workflow) <= Date.now())
      .sort((a, b) => isUrgent(b) - isUrgent(a) || dueMs(a) - dueMs(b))
      .slice(0, limits.maxChecks);
    await pMap(due, (workflow) => check(workflow, timeoutMs), { concurrency: CALLS_AT_ONCE });
  }

  /** The supervisor, every running workflow, and those of `plannedIds` that are not running. */
  return async (plannedIds: string[], timeoutMs: number) => {
    const [supervisor] = await Promise.all([
      describeWorkflow<SupervisorMemo>(temporal, SUPERVISOR, timeoutMs),
      Date.now() >= relistAtMs && relist(timeoutMs),
    ]);
    const workflows = running.map((workflow) => ({
      ...workflow,
      taskFailure: checks.get(workflow.workflowId)?.failure,
    }));
    const loops = new Map<string, WorkflowDescription<LoopMemo>>(
      workflows.map((workflow) => [workflow.workflowId, { ...workflow, kind: 'running' }]),
    );
    await pMap(
      plannedIds.filter((id) => !loops.has(id)),
      async (id) => loops.set(id, await describeWorkflow(temporal, id, timeoutMs)),
      { concurrency: CALLS_AT_ONCE },
    );
    return { supervisor, loops, workflows };
  };
}

export type WorkflowReader = ReturnType<typeof createWorkflowReader>;
