import type { PullRequestItem } from '../../../contracts/pull-requests.js';
import type { StateExplanation } from '../../../core/why/explanation.js';
import {
  externalStep,
  nextStepByLoop,
  relative,
  type WhyContext,
} from '../../../core/why/timing.js';
import { describeDuration } from '../../../platform/duration.js';
import { counted } from '../../../platform/text/counted.js';

export interface PullRequestFacts {
  pullRequest: PullRequestItem;
  /** Unfinished rows that have waited longer, whether or not they can be claimed now. */
  ahead: number;
  /** When the last is due of the forwards whose 2xx would finish it. */
  forwardDueAt: Date | null;
  /** Its place in the idle list, from 1, and how many there are `DUE`. */
  idle: { place: number | null; due: number };
}

export interface PullRequestPolicy {
  leaseMs: number;
  idleStep: number;
  maxRetries: number;
  retriesPerCycle: number;
}

const WAITS_BECAUSE = {
  NEW: 'its first event, or a backfill, brought it',
  UPDATED: 'an event or a backfill changed it',
  RE_REQUESTED: 'it was re-requested',
  IDLE: 'an idle retry handed it back',
};

export function explainQueue(
  facts: PullRequestFacts,
  policy: PullRequestPolicy,
  context: WhyContext,
): StateExplanation {
  return (facts.pullRequest.processingState === 'PROCESSED' ? finished : unfinished)(
    facts,
    policy,
    context,
  );
}

function unfinished(
  { pullRequest, ahead, forwardDueAt }: PullRequestFacts,
  { leaseMs }: PullRequestPolicy,
  context: WhyContext,
): StateExplanation {
  const { processingState: state, leaseExpiresAt, postponedUntil, updatedAt } = pullRequest;
  const { nowMs } = context;
  const touched = relative(updatedAt, nowMs);
  const why: string[] = [];
  if (state === 'IDLE')
    why.push(`It waits because ${WAITS_BECAUSE.IDLE}, as retry ${pullRequest.idleRetryCount}.`);
  else if (state !== 'PROCESSING' && state !== 'PROCESSED')
    why.push(`It waits because ${WAITS_BECAUSE[state]} ${touched}.`);
  if (pullRequest.state === 'closed')
    why.push('A closed one is handed out too, so the bot learns of it.');
  if (pullRequest.claimFailures > 0)
    why.push(
      `The bot has failed on it ${counted(pullRequest.claimFailures, 'time')} since it last finished it.`,
    );

  // The same three cases as in `claimPullRequests`.
  const byHand = !leaseExpiresAt && state === 'PROCESSING';
  const freeMs =
    leaseExpiresAt?.getTime() ??
    (byHand ? updatedAt.getTime() + leaseMs : (postponedUntil?.getTime() ?? 0));
  const free = relative(freeMs, nowMs);
  if (byHand)
    why.push(`It was set to PROCESSING with no claim, so its lease counts from ${touched}.`);
  const leased = leaseExpiresAt !== null || byHand;

  if (leased && freeMs > nowMs) {
    if (!byHand) why.push(`A bot has claimed it, and its lease ends ${free}.`);
    const end =
      state === 'PROCESSING'
        ? 'The bot finishes it, or gives it back.'
        : 'The bot ends its claim. It then still waits, since an event came meanwhile.';
    const next = [
      externalStep(end, 'That is up to the bot.'),
      externalStep(
        'Otherwise any bot may claim it.',
        `When the lease ends ${free}, unless it is renewed.`,
        freeMs,
      ),
    ];
    return { state: 'claimed', why, next };
  }

  if (leased)
    why.push(`Its lease ended ${free}, and the bot has not finished it. It may have died.`);
  const postponed = freeMs > nowMs;
  if (postponed) why.push('The bot gave it back, so it sits out a wait that no event cuts short.');
  // The next claim counts a lapsed lease, and only then is `ahead` right.
  const goesLast = leaseExpiresAt !== null && updatedAt < leaseExpiresAt;
  const queue = goesLast
    ? 'A lapsed lease counts as a failure, so the others that wait go first'
    : ahead === 0
      ? 'None has waited longer'
      : `Up to ${ahead} that have waited longer go first`;
  const claim = postponed
    ? externalStep(
        'A bot may claim it again.',
        `When the wait ends ${free}, or at once after a re-request.`,
        freeMs,
      )
    : externalStep('A bot claims it.', `Whenever one asks, and never if none runs. ${queue}.`);
  const forwards =
    forwardDueAt && !leased && state !== 'RE_REQUESTED'
      ? [
          nextStepByLoop(
            {
              worker: 'forwarder',
              does: 'posts its events, and it becomes PROCESSED once each has had a 2xx',
              dueMs: forwardDueAt.getTime(),
            },
            context,
          ),
        ]
      : [];
  return {
    state: postponed ? 'backing off' : 'waiting for a bot',
    why,
    next: [...forwards, claim],
  };
}

function finished(
  { pullRequest, idle }: PullRequestFacts,
  { idleStep, maxRetries, retriesPerCycle }: PullRequestPolicy,
  context: WhyContext,
): StateExplanation {
  const { updatedAt, idleRetryCount: count } = pullRequest;
  const { nowMs } = context;
  const why = [
    `The bot finished it ${relative(updatedAt, nowMs)}, and no newer event has been applied.`,
  ];
  const nextEvent = externalStep(
    'It waits for the bot again.',
    'After its next `pull_request` event, or a re-request. Reviews and comments do not count.',
  );
  if (pullRequest.state !== 'open')
    return { state: 'done', why: [...why, 'Only open ones get idle retries.'], next: [nextEvent] };
  if (count >= maxRetries) {
    why.push(
      `Its idle retries are used up: ${count} of ${maxRetries}. A re-request resets the count, as does an event from anyone not in botLogins.`,
    );
    return { state: 'given up (GAVE_UP)', why, next: [nextEvent] };
  }

  const waitMs = idleStep * (count + 1);
  const dueMs = updatedAt.getTime() + waitMs;
  const retry = { worker: 'idle-pull-requests', does: 'hands it back to the bot', dueMs };
  const pace = `and each cycle takes ${retriesPerCycle} (retriesPerCycle)`;
  why.push(
    `Idle retry ${count + 1} of ${maxRetries} is due after ${describeDuration(waitMs)} of quiet.`,
  );
  if (idle.place !== null && idle.place <= idle.due) {
    why.push(
      `It is number ${idle.place} of ${idle.due} due, ${pace}. Those with fewer retries go first, and repositories take turns.`,
    );
    const cyclesAhead = Math.floor((idle.place - 1) / retriesPerCycle);
    return {
      state: 'idle (DUE)',
      why,
      next: [nextStepByLoop({ ...retry, cyclesAhead }, context), nextEvent],
    };
  }
  if (idle.place !== null) why.push(`It is number ${idle.place} in the retry order.`);
  if (idle.due > 0) why.push(`It may have to queue then: ${idle.due} due now, ${pace}.`);
  const state = idle.place === null ? 'not idle yet' : 'idle (WAITING)';
  return { state, why, next: [nextStepByLoop(retry, context), nextEvent] };
}
