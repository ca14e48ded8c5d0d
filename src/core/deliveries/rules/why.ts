import type { MissedDeliveryItem } from '../../../features/recovery/rules/item.js';
import { shellWord } from '../../../platform/text/shell-word.js';
import { explained, sentence, type Explanation, type NextStep } from '../../why/explanation.js';
import { deletion, nextStepByLoop, relative, type WhyContext } from '../../why/timing.js';
import type { DeliveryDetail, ForwardItem } from './timeline.js';

export interface DeliveryPolicy {
  retention: number;
  addressCheck: boolean;
  destinations: string[];
}

export function subjectOf({
  id,
  event,
  action,
  repository,
}: DeliveryDetail | MissedDeliveryItem): string {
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
