import type { MissedDeliveryItem } from '../../../features/recovery/rules/missed-delivery.js';
import { counted } from '../../../platform/text/counted.js';
import { shellWord } from '../../../platform/text/shell-word.js';
import {
  explained,
  sentence,
  type Account,
  type Explanation,
  type NextStep,
} from '../../why/explanation.js';
import { deletion, nextStepByLoop, relative, type WhyContext } from '../../why/timing.js';
import type { DeliveryDetail, ForwardItem } from './timeline.js';

export interface DeliveryPolicy {
  retention: number;
  addressCheck: boolean;
  destinations: string[];
}

export interface RecoveryPolicy {
  /** The names of the logs that are checked. */
  sources: string[];
  recovery: 'fetch' | 'redeliver';
  maxRedeliveries: number;
  logMs: number;
}

function subjectOf({ id, event, action, repository }: DeliveryDetail | MissedDeliveryItem): string {
  return `Delivery ${id}, ${event}${action === null ? '' : `.${action}`}${repository === null ? '' : ` in ${repository}`}`;
}

export function explainDelivery(
  delivery: DeliveryDetail,
  policy: DeliveryPolicy,
  outlook: WhyContext,
): Explanation {
  const { id, state, timeline, forwards, postponedUntil } = delivery;
  const why = timeline.map(({ at, text }) => `${relative(at, outlook.nowMs)}: ${sentence(text)}`);
  if (state === 'pending' && postponedUntil)
    why.push('It had to wait for a row that someone else had locked.');
  const replay = `hookwarden deliveries replay ${shellWord(id)}`;
  const setAside = forwards.filter((forward) => forward.state === 'set_aside');
  const owed = forwards.filter((forward) => forward.state === 'pending');
  return explained(
    { kind: 'delivery', id, url: null, subject: subjectOf(delivery) },
    {
      state: [
        state,
        ...owed.map(({ destination }) => `owed to ${destination}`),
        ...setAside.map(({ destination }) => `set aside for ${destination}`),
      ].join(', '),
      why,
      next: [
        ...owed.map((forward) => forwardStep(forward, policy, outlook)),
        ...ownSteps(delivery, policy, outlook),
      ],
      commands: [
        ...(state === 'dead' ? [{ command: replay, does: 'tries it again' }] : []),
        ...setAside.map(({ destination }) => ({
          command: `${replay} --destination ${shellWord(destination)}`,
          does: 'forwards it again',
        })),
      ],
    },
  );
}

function forwardStep(
  { destination, nextAttemptAt }: ForwardItem,
  policy: DeliveryPolicy,
  outlook: WhyContext,
): NextStep {
  const obstacle =
    !policy.destinations.includes(destination) &&
    `${destination} is no longer in \`destinations\`. Put it back and restart, or the forward is set aside in the end`;
  const does = `posts it to ${destination}`;
  return nextStepByLoop(
    { worker: 'forwarder', does, dueMs: nextAttemptAt?.getTime(), obstacle },
    outlook,
  );
}

function ownSteps(
  delivery: DeliveryDetail,
  policy: DeliveryPolicy,
  outlook: WhyContext,
): NextStep[] {
  const { state, forwards, postponedUntil, receivedAt } = delivery;
  if (state === 'pending')
    return [
      nextStepByLoop(
        { worker: 'service', does: 'applies it', dueMs: postponedUntil?.getTime() },
        outlook,
      ),
    ];
  if (state === 'held') {
    const does = policy.addressCheck
      ? "fetches GitHub's addresses. It releases the delivery if they cover the sender, and else makes it dead"
      : 'releases it, since the address check is off';
    return [nextStepByLoop({ worker: 'cleanup', does, needsGitHub: policy.addressCheck }, outlook)];
  }
  if (forwards.some((forward) => forward.state === 'pending')) return [];
  const setAsideMs = forwards.map((forward) =>
    forward.state === 'set_aside' ? (forward.finishedAt?.getTime() ?? 0) : 0,
  );
  return [deletion(Math.max(receivedAt.getTime(), ...setAsideMs) + policy.retention, outlook)];
}

/** For a GUID that a check found in GitHub's log, and that we do not hold. */
export function explainMissed(
  missed: MissedDeliveryItem,
  policy: RecoveryPolicy,
  outlook: WhyContext,
): Explanation {
  const about = {
    kind: 'missed_delivery',
    id: missed.id,
    url: null,
    subject: subjectOf(missed),
  } as const;
  return explained(about, missedAccount(missed, policy, outlook));
}

function missedAccount(
  missed: MissedDeliveryItem,
  policy: RecoveryPolicy,
  outlook: WhyContext,
): Account {
  const { state, source, statusCode, deliveredAt, reason, attempts } = missed;
  const { nowMs } = outlook;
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
      outlook.hasCredentials &&
      !policy.sources.includes(source) &&
      `the log of ${source} is no longer checked. Put it back under workers.hooks, and restart`,
  };
  return { state: 'missed, not yet recovered', why, next: [nextStepByLoop(task, outlook)] };
}
