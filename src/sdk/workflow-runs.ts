import { workflowRunItem, type WorkflowRunItem } from '../core/state/items.js';
import type { WorkflowRunFilter } from '../core/state/tables/workflow-runs.js';
import { collection, type Collection } from './collection.js';
import type { Request } from './request.js';

export function workflowRuns(request: Request): Collection<WorkflowRunFilter, WorkflowRunItem> {
  return collection(request, 'workflow-runs', { item: workflowRunItem, detail: workflowRunItem });
}
