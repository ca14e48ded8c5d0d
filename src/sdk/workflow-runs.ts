import { workflowRunItem, type WorkflowRunItem } from '../features/workflow-runs/rules/item.js';
import type { WorkflowRunFilter } from '../features/workflow-runs/store.js';
import { collection } from './collection.js';
import type { Request } from './request.js';

export function workflowRuns(request: Request) {
  const schemas = { item: workflowRunItem, detail: workflowRunItem };
  return collection<WorkflowRunFilter, WorkflowRunItem>(request, 'workflow-runs', schemas);
}
