import { createBackfillActivities } from '../activities/backfill.js';
import { botSyncWorker } from '../activities/bot-sync.js';
import { botWriterWorker } from '../activities/bot-writer.js';
import { certificatesWorker } from '../activities/certificates.js';
import { cleanupWorker } from '../activities/cleanup.js';
import { databaseServiceWorker } from '../activities/database-service.js';
import { forwarderWorker } from '../activities/forwarder.js';
import { hooksWorker } from '../activities/hooks.js';
import { idlePullRequestsWorker } from '../activities/idle-pull-requests.js';
import { issueExplainerWorker } from '../activities/issue-explainer.js';
import { issuePollerWorker } from '../activities/issue-poller.js';
import { maintenanceWorker } from '../activities/maintenance.js';
import { orphanedRunnersWorker } from '../activities/orphaned-runners.js';
import { outboxRelayWorker } from '../activities/outbox-relay.js';
import { schedulerWorker } from '../activities/scheduler.js';
import { serviceWorker } from '../activities/service.js';
import { staleClaimsWorker } from '../activities/stale-claims.js';
import { staleQueuedJobsWorker } from '../activities/stale-queued-jobs.js';
import { alertsFeature } from '../core/alerts/index.js';
import { deliveriesFeature } from '../core/deliveries/index.js';
import type { Feature } from '../core/feature.js';
import { stateFeature } from '../core/state/index.js';
import { backfillFeature } from '../features/backfill/index.js';
import { botsFeature } from '../features/bots/index.js';
import { certificatesFeature } from '../features/certificates/index.js';
import { cleanupFeature } from '../features/cleanup/index.js';
import { forwardingFeature } from '../features/forwarding/index.js';
import { intakeFeature } from '../features/intake/index.js';
import { issuesFeature } from '../features/issues/index.js';
import { pullRequestQueueFeature } from '../features/pull-request-queue/index.js';
import { recoveryFeature } from '../features/recovery/index.js';
import { runnerJobsFeature } from '../features/runner-jobs/index.js';
import { schedulerFeature } from '../features/scheduler/index.js';
import { workflowRunsFeature } from '../features/workflow-runs/index.js';

// prettier-ignore
const listed = [
  { ...deliveriesFeature, workers: [serviceWorker] },
  { ...intakeFeature, workers: [databaseServiceWorker] },
  { ...forwardingFeature, workers: [forwarderWorker] },
  { ...recoveryFeature, workers: [hooksWorker] },
  { ...backfillFeature, workers: [], workflows: { backfill: createBackfillActivities } },
  { ...cleanupFeature, workers: [cleanupWorker] },
  { ...stateFeature, workers: [] },
  { ...pullRequestQueueFeature, workers: [idlePullRequestsWorker] },
  { ...botsFeature, workers: [botSyncWorker, botWriterWorker] },
  { ...runnerJobsFeature, workers: [staleQueuedJobsWorker, staleClaimsWorker, orphanedRunnersWorker] },
  { ...workflowRunsFeature, workers: [maintenanceWorker] },
  { ...issuesFeature, workers: [issuePollerWorker, outboxRelayWorker, issueExplainerWorker] },
  { ...schedulerFeature, workers: [schedulerWorker] },
  { ...certificatesFeature, workers: [certificatesWorker] },
  { ...alertsFeature, workers: [] },
] as const;

/** Every feature, in the order of the dashboard's menu. All that the product offers follows from this. */
export const features: readonly Feature[] = listed;

export type WorkerName = (typeof listed)[number]['workers'][number]['name'];
