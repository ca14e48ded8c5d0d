import type { MissedDeliveryItem } from '../../../contracts/recovery.js';
import type { Explanation } from '../../../contracts/why.js';
import { subjectOf } from '../../../core/deliveries/rules/why.js';
import { explained, sentence, type StateExplanation } from '../../../core/why/explanation.js';
import { nextStepByLoop, relative, type WhyContext } from '../../../core/why/timing.js';
import { counted } from '../../../platform/text/counted.js';

export interface RecoveryPolicy {
  /** The names of the logs that are checked. */
  sources: string[];
  recovery: 'fetch' | 'redeliver';
  maxRedeliveries: number;
  logMs: number;
}

export function explainMissed(
  missed: MissedDeliveryItem,
  policy: RecoveryPolicy,
  context: WhyContext,
): Explanation {
  const about = {
    kind: 'missed_delivery',
    id: missed.id,
    url: null,
    subject: subjectOf(missed),
  } as const;
  return explained(about, explainState(missed, policy, context));
}

function explainState(
  missed: MissedDeliveryItem,
  policy: RecoveryPolicy,
  context: WhyContext,
): StateExplanation {
  const { state, source, statusCode, deliveredAt, reason, attempts } = missed;
  const { nowMs } = context;
  const why = [
    `GitHub sent it ${relative(deliveredAt, nowMs)}${statusCode ? ` and logged a ${statusCode}` : ''}, but we did not get it. It was found in the log of ${source} ${relative(missed.foundAt, nowMs)}.`,
  ];
  if (state === 'recovered' || state === 'arrived')
    return {
      state: `${state}, and since deleted`,
      why: [
        ...why,
        'We held it after that. Cleanup deletes a delivery when its retention is over.',
      ],
    };
  if (state === 'lost') {
    const commands = [
      { command: 'hookwarden backfill', does: "loads GitHub's present state in its place" },
    ];
    return {
      state: 'missed, and lost',
      why: [...why, sentence(reason ?? 'No reason was given')],
      commands,
    };
  }

  if (attempts > 0) why.push(`Recovery has had ${counted(attempts, 'attempt')}.`);
  if (reason !== null) why.push(sentence(`The last failure: ${reason}`));
  const expiresMs = deliveredAt.getTime() + policy.logMs;
  why.push(
    `Its time in GitHub's log ${expiresMs > nowMs ? 'ends' : 'ended'} ${relative(expiresMs, nowMs)}.`,
  );
  const fetches = policy.recovery === 'fetch';
  const spent = expiresMs <= nowMs || (!fetches && missed.redeliveries >= policy.maxRedeliveries);
  const task = {
    worker: 'hooks',
    does: spent
      ? 'gives it up as lost, unless it arrives first'
      : fetches
        ? "fetches it from GitHub's log"
        : 'asks GitHub to redeliver it',
    dueMs: expiresMs > nowMs ? missed.nextAttemptAt?.getTime() : 0,
    needsGitHub: !spent,
    obstacle:
      !spent &&
      context.hasCredentials &&
      !policy.sources.includes(source) &&
      `the log of ${source} is no longer checked. Put it back under workers.hooks, and restart`,
  };
  return { state: 'missed, not yet recovered', why, next: [nextStepByLoop(task, context)] };
}
