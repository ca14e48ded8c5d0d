import {
  workflowRunItem,
  type WorkflowRunFilter,
  type WorkflowRunItem,
} from '../contracts/workflow-runs.js';
import { collection } from './collection.js';
import type { Request } from './request.js';

export function workflowRuns(request: Request) {
  const schemas = { item: workflowRunItem, detail: workflowRunItem };
  return collection<WorkflowRunFilter, WorkflowRunItem>(request, 'workflow-runs', schemas);
}
