import type { IdlePullRequestsSteps } from '../activities/idle-pull-requests.js';
import { loop } from './loop.js';

export const idlePullRequests = loop<IdlePullRequestsSteps>('idle-pull-requests', ({ steps }) =>
  steps.retryIdlePullRequests(),
);
