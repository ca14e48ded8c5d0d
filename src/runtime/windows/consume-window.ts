import { SECOND } from '../../platform/duration.js';
import { classifyError, describeError, isOutage } from '../../platform/errors.js';
import { brokerName } from '../../platform/rabbitmq/connection.js';
import type { QueueName } from '../../platform/rabbitmq/queues.js';
import { subscribe, type Received } from '../../platform/rabbitmq/subscription.js';
import { createSleeper } from '../../platform/sleeper.js';
import type { Services } from '../services.js';
import type { StepContext } from '../step.js';
import { closeMarginMs, type Window, type WindowOutcome } from './window.js';

export interface Consumer {
  queue: QueueName;
  prefetch: number;
  /** Commits what the messages ask for, and returns how many deliveries that was. */
  handle(messages: Buffer[]): Promise<number>;
  /** The same for one batch of unfinished rows, whether or not a message names them. */
  sweep?(): Promise<number>;
}

/**
 * Consumes a queue until the window's deadline, then cancels, finishes, acknowledges and closes.
 * If `handle` throws, so does this, and the broker keeps the messages for the next cycle.
 *
 * A loop's window stays open without a broker, sweeping and connecting again, since a failed cycle
 * would leave the work to wait out a backoff. A one-off run fails, as someone waits for its result.
 */
export async function consumeWindow(
  { run, log, signal, savedProgress, saveProgress }: StepContext,
  { env, settings }: Services['config'],
  { deadlineMs, lengthMs }: Window,
  consumer: Consumer,
): Promise<WindowOutcome> {
  const { queue, prefetch } = consumer;
  const { reconnectDelay, closeMargin, sweepInterval } = settings.queues;
  const closeFromMs = deadlineMs - closeMarginMs(lengthMs, closeMargin);
  const sweepsAlone = run.trigger === 'loop' && consumer.sweep !== undefined;
  // Even the shortest window has time to connect, or its queue would only ever grow.
  const unconnectedEndMs = Math.max(deadlineMs, Date.now() + SECOND);
  const inbox: Received[] = [];
  let consumed = typeof savedProgress === 'number' ? savedProgress : 0;
  let nextSweepMs = consumer.sweep ? 0 : Infinity;
  const { sleep, wake } = createSleeper(signal);

  const subscription = subscribe(env.AMQP_URL, {
    queue,
    prefetch,
    reconnectDelayMs: reconnectDelay,
    log,
    onMessage(message) {
      inbox.push(message);
      wake();
    },
    onChange: wake,
  });

  async function handleInbox() {
    const messages = inbox.splice(0);
    if (messages.length === 0) return;
    consumed += await consumer.handle(messages.map(({ content }) => content));
    saveProgress(consumed);
    for (const message of messages) message.acknowledge();
  }

  async function sweep() {
    const swept = (await consumer.sweep?.()) ?? 0;
    consumed += swept;
    saveProgress(consumed);
    nextSweepMs = swept > 0 ? 0 : Date.now() + sweepInterval;
  }

  function givesUpOn(error: Error): boolean {
    if (sweepsAlone) return false;
    if (Date.now() >= deadlineMs) return true;
    // With no broker the sweep is all that moves deliveries, so it finishes before the run fails.
    if (run.trigger === 'once') return nextSweepMs > 0;
    return !isOutage(classifyError(error).errorClass);
  }

  let brokerError: string | undefined;
  try {
    let connected = false;
    while (!signal.aborted) {
      const state = subscription.state();
      if (state.kind === 'consuming') saveProgress(consumed);
      connected ||= state.kind === 'consuming';
      if (state.kind === 'failed' && givesUpOn(state.error)) throw state.error;
      brokerError = state.kind === 'failed' ? describeError(state.error) : undefined;
      // A window that neither connected nor sweeps waits until it connects or fails.
      const endMs = connected ? deadlineMs : sweepsAlone ? unconnectedEndMs : Infinity;
      if (Date.now() >= endMs) {
        // Otherwise a row with no message would wait for both the sweep interval and the loop's sleep.
        if (sweepsAlone) await sweep();
        break;
      }

      if (inbox.length === 0 && Date.now() < nextSweepMs) {
        await sleep(Math.min(Math.min(nextSweepMs, endMs) - Date.now(), sweepInterval));
        continue;
      }
      const isLastBatch = inbox.length > 0 && Date.now() >= closeFromMs;
      await handleInbox();
      if (isLastBatch) break;
      if (Date.now() >= nextSweepMs) await sweep();
    }
    await subscription.cancel();
    await handleInbox();
  } finally {
    await subscription.close();
  }
  return {
    queue,
    brokers: env.AMQP_URL.map(brokerName),
    consumed,
    ...(brokerError && { brokerError }),
  };
}
