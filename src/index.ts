// Nothing here may load Temporal's client or the registry: a bot that only claims needs neither.
export type { DoctorReport } from './app/doctor/rules/check.js';
export type { WorkerName } from './app/features.js';
export type { AlertSubjectItem } from './core/alerts/rules/alert.js';
export type { DeliveryDetail } from './core/deliveries/rules/timeline.js';
export type {
  CheckRunItem,
  CommitStatusItem,
  DeliveryItem,
  PullRequestItem,
  ReviewItem,
} from './core/state/items.js';
export type { Explanation } from './core/why/explanation.js';
export type { BackfillReport } from './features/backfill/rules/report.js';
export type { Claim } from './features/bots/claims/store.js';
export type { BotItem, BotToken, PullRequestState } from './features/bots/named/rules/items.js';
export type { ClaimItem, IdleItem } from './features/bots/rules/items.js';
export type { CertificateItem } from './features/certificates/rules/item.js';
export type { DestinationItem, DestinationTest } from './features/forwarding/rules/item.js';
export type { IssueItem, IssueWithBody, SetAsideIssue } from './features/issues/rules/items.js';
export type { AuditReport } from './features/recovery/rules/audit.js';
export type { ClaimedJob, JobDetail, JobItem } from './features/runner-jobs/rules/items.js';
export type {
  ProjectItem,
  ProjectJobDetail,
  ProjectJobItem,
  ProjectRunItem,
} from './features/scheduler/rules/items.js';
export type { WorkflowRunItem } from './features/workflow-runs/rules/item.js';
export type { Page } from './platform/postgres/page.js';
export type { LoopReport } from './runtime/loops/client.js';
export { LoopNotRunningError, LoopStalledError, NoWorkerError } from './runtime/loops/errors.js';
export type { SteeringResult } from './runtime/loops/steering.js';
export type { RunItem } from './runtime/runs/item.js';
export type { RunOptions, StartedRun } from './runtime/runs/one-off.js';
export type { RunLogEvent, RunOutcome, RunResult } from './runtime/runs/run.js';
export type { BotContext, BotHandler, BotResult } from './sdk/bot-context.js';
export { connect, type ConnectOptions, type Hookwarden } from './sdk/client.js';
export { paginate, type ListOptions } from './sdk/collection.js';
export type { LoopOptions, Status } from './sdk/loops.js';
export type { HandleOptions, Handler } from './sdk/pull-requests.js';
export type { BotOptions } from './sdk/run-bot.js';
export { ApiError, UnreachableError } from './sdk/request.js';
