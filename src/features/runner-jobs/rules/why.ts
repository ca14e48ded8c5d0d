import type { JobDetail } from '../../../contracts/jobs.js';
import type { Explanation, NextStep } from '../../../contracts/why.js';
import { isPending, isProvisional, type Job } from '../../../core/state/jobs/job.js';
import { explained, sentence, titled } from '../../../core/why/explanation.js';
import {
  deletion,
  externalStep,
  nextStepByLoop,
  NO_REPOSITORY,
  relative,
  type WhyContext,
} from '../../../core/why/timing.js';
import { backstopMs, type JobPolicy } from './clocks.js';

export interface JobFacts {
  detail: JobDetail;
  row: Job;
}

const CAUSES = {
  webhook: 'a webhook',
  api: 'a call from a pool manager',
  reaper: 'a reaper',
  backstop: 'the backstop',
  backfill: 'a backfill',
};

export function explainJob(
  facts: JobFacts,
  policy: JobPolicy & { finishedRetention: number },
  context: WhyContext,
): Explanation {
  const { id, url, name, repository, status, conclusion, lastAnswer, claimedBy } = facts.detail;
  const { nowMs } = context;
  const last = facts.detail.history.at(-1);
  const why = [
    last
      ? sentence(
          `It became ${last.to} ${relative(last.at, nowMs)}, through ${CAUSES[last.cause]}${last.detail === null ? '' : `: ${last.detail}`}`,
        )
      : 'It has no history, so neither an event nor a worker has changed it.',
    claimedBy !== null && `${claimedBy} holds the claim.`,
    status === 'waiting' &&
      (isPending(facts.row)
        ? 'GitHub reports it as pending, as behind a concurrency group. It can be claimed once GitHub says "queued".'
        : 'It is behind an approval gate at GitHub.'),
    status === 'queued' &&
      facts.detail.labels.length === 0 &&
      'It names no labels, as when it asks only for a runner group, so only a claim with `labels: []` gets it.',
    lastAnswer &&
      sentence(`The last look-up was ${relative(lastAnswer.at, nowMs)}: ${lastAnswer.text}`),
    isProvisional(facts.row) && '"stale" is our guess, and a later event replaces it.',
  ];
  const subject = titled(`Job ${id} in ${repository ?? 'an unknown repository'}`, name);
  return explained(
    { kind: 'job', id, url, subject },
    {
      state: status === 'completed' ? `completed (${conclusion ?? 'no conclusion'})` : status,
      why: why.filter((line) => typeof line === 'string'),
      next:
        status === 'completed'
          ? [deletion(facts.detail.updatedAt.getTime() + policy.finishedRetention, context)]
          : [...runnerSteps(facts, policy, nowMs), ...reaperSteps(facts, policy, context)],
      commands: [{ command: `hookwarden jobs show ${id}`, does: 'gives its history' }],
    },
  );
}

function runnerSteps({ detail, row }: JobFacts, policy: JobPolicy, nowMs: number): NextStep[] {
  if (row.status !== 'queued') return [];
  const labels = detail.labels.length > 0 ? ` with the labels ${detail.labels.join(', ')}` : '';
  const spent = row.claim_count > 0 && nowMs >= backstopMs(row, policy);
  return [
    externalStep(
      `A runner${labels} takes it.`,
      spent
        ? 'Only if GitHub gives it one. It was claimed before and is past its backstop, so we do not hand it out again.'
        : 'Whenever one is free.',
    ),
  ];
}

function reaperSteps(
  { detail, row }: JobFacts,
  policy: JobPolicy,
  context: WhyContext,
): NextStep[] {
  if (!detail.nextAction) return [];
  const { worker, what, at } = detail.nextAction;
  const task = { worker, does: what, dueMs: at.getTime() };
  if (row.status === 'claimed') return [nextStepByLoop(task, context)];
  const obstacle = detail.repository === null && NO_REPOSITORY;
  const lookUp = nextStepByLoop({ ...task, needsGitHub: true, obstacle }, context);
  if (context.hasCredentials && !obstacle) return [lookUp];
  // The backstop needs no answer from GitHub.
  const dueMs = Math.max(task.dueMs, backstopMs(row, policy));
  return [
    lookUp,
    nextStepByLoop(
      { worker, does: 'ends it as "stale", unless an event comes first', dueMs },
      context,
    ),
  ];
}
