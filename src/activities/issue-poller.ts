import {
  LEAST_POLL_MS,
  pollerSettings,
  pollIntervalMs,
  pollIssues,
} from '../features/issues/poller/step.js';
import { MINUTE } from '../platform/duration.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import { tickingWindow } from '../runtime/windows/tick-window.js';
import type { Window } from '../runtime/windows/window.js';

/** For repositories that cannot send webhooks. It cannot see that an issue was deleted. */
export const issuePollerWorker = defineWorker({
  name: 'issue-poller',
  summary: "lists a repository's updated issues",
  scope: 'repository',
  settings: pollerSettings,
  intervalMs: pollIntervalMs,
  // The last request may wait a minute for the rate limiter, and then for an answer.
  worstCycleMs: ({ window }) => window + LEAST_POLL_MS + 2 * MINUTE,
  window: tickingWindow,
  createSteps: (services, settings) => ({
    pollIssues: (step, window: Window) => pollIssues(step, services, settings, window),
  }),
});

export type IssuePollerSteps = StepsOf<typeof issuePollerWorker>;
