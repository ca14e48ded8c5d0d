import { workflowRunItem, type WorkflowRunItem } from '../core/state/items.js';
import type { WorkflowRunFilter } from '../core/state/tables/workflow-runs.js';
import { collection } from './collection.js';
import type { Request } from './request.js';

export function workflowRuns(request: Request) {
  const schemas = { item: workflowRunItem, detail: workflowRunItem };
  return collection<WorkflowRunFilter, WorkflowRunItem>(request, 'workflow-runs', schemas);
}
