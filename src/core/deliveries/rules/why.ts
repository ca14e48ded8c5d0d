import type { DeliveryDetail, ForwardItem } from '../../../contracts/deliveries.js';
import type { Explanation, NextStep } from '../../../contracts/why.js';
import { shellWord } from '../../../platform/text/shell-word.js';
import { explained, sentence } from '../../why/explanation.js';
import { deletion, nextStepByLoop, relative, type WhyContext } from '../../why/timing.js';
import { eventName } from './delivery.js';

export interface DeliveryPolicy {
  retention: number;
  addressCheck: boolean;
  destinations: string[];
  paused: string[];
}

export function subjectOf(
  delivery: Pick<DeliveryDetail, 'id' | 'event' | 'action' | 'repository'>,
): string {
  const { id, repository } = delivery;
  return `Delivery ${id}, ${eventName(delivery)}${repository === null ? '' : ` in ${repository}`}`;
}

export function explainDelivery(
  delivery: DeliveryDetail,
  policy: DeliveryPolicy,
  context: WhyContext,
): Explanation {
  const { id, state, timeline, forwards, postponedUntil } = delivery;
  const why = timeline.map(({ at, text }) => `${relative(at, context.nowMs)}: ${sentence(text)}`);
  if (state === 'pending' && postponedUntil)
    why.push('It had to wait for a row that someone else had locked.');
  const replay = `hookwarden deliveries replay ${shellWord(id)}`;
  const setAside = forwards.filter((forward) => forward.state === 'set_aside');
  const pending = forwards.filter((forward) => forward.state === 'pending');
  return explained(
    { kind: 'delivery', id, url: null, subject: subjectOf(delivery) },
    {
      state: [
        state,
        ...pending.map(({ destination }) => `pending for ${destination}`),
        ...setAside.map(({ destination }) => `set aside for ${destination}`),
      ].join(', '),
      why,
      next: [
        ...pending.map((forward) => forwardStep(forward, policy, context)),
        ...ownSteps(delivery, policy, context),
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
  context: WhyContext,
): NextStep {
  const obstacle = policy.destinations.includes(destination)
    ? policy.paused.includes(destination) &&
      `${destination} is paused. Run \`hookwarden destinations resume ${destination}\``
    : `${destination} is no longer in \`destinations\`. Put it back and restart, or the forward is set aside in the end`;
  const does = `posts it to ${destination}`;
  return nextStepByLoop(
    { worker: 'forwarder', does, dueMs: nextAttemptAt?.getTime(), obstacle },
    context,
  );
}

function ownSteps(
  delivery: DeliveryDetail,
  policy: DeliveryPolicy,
  context: WhyContext,
): NextStep[] {
  const { state, forwards, postponedUntil, receivedAt } = delivery;
  if (state === 'pending')
    return [
      nextStepByLoop(
        { worker: 'service', does: 'applies it', dueMs: postponedUntil?.getTime() },
        context,
      ),
    ];
  if (state === 'held') {
    const does = policy.addressCheck
      ? "fetches GitHub's addresses. It releases the delivery if they cover the sender, and else makes it dead"
      : 'releases it, since the address check is off';
    return [nextStepByLoop({ worker: 'cleanup', does, needsGitHub: policy.addressCheck }, context)];
  }
  if (forwards.some((forward) => forward.state === 'pending')) return [];
  const setAsideMs = forwards.map((forward) =>
    forward.state === 'set_aside' ? (forward.finishedAt?.getTime() ?? 0) : 0,
  );
  return [deletion(Math.max(receivedAt.getTime(), ...setAsideMs) + policy.retention, context)];
}
