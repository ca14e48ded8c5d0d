import { shellWord } from '../../../platform/text/shell-word.js';
import { loopName, type LoopHealth, type Problem } from '../../../runtime/health/report.js';
import { SUPERVISOR, workerOfType } from '../../../runtime/loops/contract.js';
import { isCopy, type RunningWorkflow } from '../../../runtime/loops/memo.js';

export const STALLED = 'stalled:';
export const COPY = 'copy:';

/** A summary is shown without the token, so an id that a user chose goes into the detail. */
export function workflowProblems(workflows: RunningWorkflow[], loops: LoopHealth[]): Problem[] {
  return workflows.flatMap((workflow) => {
    const { workflowId, type, taskFailure } = workflow;
    const problems: Problem[] = [];
    if (taskFailure !== undefined) {
      const loop = loops.find((each) => each.workflowId === workflowId);
      const other = workflowId === SUPERVISOR ? 'The supervisor' : 'A workflow';
      const name = loop
        ? loopName({ ...loop, repository: loop.repository && 'a repository' })
        : other;
      problems.push({
        subject: STALLED + workflowId,
        level: 'degraded',
        summary: `${name} is stalled, because its workflow task keeps failing`,
        detail: `${workflowId}: ${taskFailure}`,
      });
    }
    if (isCopy(workflow)) {
      problems.push({
        subject: COPY + workflowId,
        level: 'degraded',
        summary: `A second copy of ${workerOfType(type)} is running under another workflow id`,
        detail: `End it with: temporal workflow cancel --workflow-id ${shellWord(workflowId)}`,
      });
    }
    return problems;
  });
}

export function schemaProblems(newerSchema?: string | null): Problem[] {
  if (!newerSchema) return [];
  const summary = 'This version is older than the database, so its workers have stepped aside';
  return [{ subject: 'schema', level: 'degraded', summary, detail: newerSchema }];
}
