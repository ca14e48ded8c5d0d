// `hookwarden-client`: the admin API and the bots, with nothing of the server.
export type { AlertSubjectItem } from './contracts/alerts.js';
export type { BackfillReport } from './contracts/backfill.js';
export type { BotCommand, BotItem, BotToken } from './contracts/bots.js';
export type { CertificateItem } from './contracts/certificates.js';
export type { DeliveryDetail, DeliveryItem } from './contracts/deliveries.js';
export type { DestinationItem, DestinationTest } from './contracts/destinations.js';
export type { DoctorReport } from './contracts/doctor.js';
export type { IssueItem, IssueWithBody, SetAsideIssue } from './contracts/issues.js';
export type { ClaimedJob, JobDetail, JobItem } from './contracts/jobs.js';
export type {
  ProjectItem,
  ProjectJobDetail,
  ProjectJobItem,
  ProjectRunItem,
} from './contracts/projects.js';
export type { Claim, ClaimItem, IdleItem } from './contracts/pull-request-queue.js';
export type {
  CheckRunItem,
  CommitStatusItem,
  PullRequestItem,
  ReviewItem,
} from './contracts/pull-requests.js';
export type {
  ChangedFile,
  Comment,
  Mergeability,
  Permission,
  PullRequestCommit,
} from './contracts/reads.js';
export type { AuditReport } from './contracts/recovery.js';
export type { PullRequestState, StateOf, SubjectKindName } from './contracts/subjects.js';
export type { Explanation } from './contracts/why.js';
export type { Refusal, Want, Wish } from './contracts/wishes.js';
export { NoWorkerError, type RunItem } from './contracts/worker-runs.js';
export type { WorkflowRunItem } from './contracts/workflow-runs.js';
export type { Page } from './platform/paging.js';
export type { BotContext, BotHandler, BotResult } from './sdk/bot-context.js';
export { connect, type ConnectOptions, type Hookwarden } from './sdk/client.js';
export { paginate, type ListOptions } from './sdk/collection.js';
export { isMain } from './sdk/is-main.js';
export type { HandleOptions, Handler } from './sdk/pull-requests.js';
export { ApiError, UnreachableError } from './sdk/request.js';
export type { BotOptions } from './sdk/run-bot.js';

export type { CallItem, CallRecord, Disagreement } from './contracts/calls.js';
export type { Difference, ReplayOptions, ReplayResult } from './sdk/replay.js';
