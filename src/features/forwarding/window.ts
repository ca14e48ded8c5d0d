import { randomUUID } from 'node:crypto';
import { FORWARDS_CHANNEL } from '../../core/deliveries/store/replay.js';
import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { joinErrors } from '../../platform/hedge.js';
import { listen } from '../../platform/postgres/listen.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import type { Window } from '../../runtime/windows/window.js';
import { LEASE_MS, runSender, type ForwardCounts, type SharedWindow } from './sender.js';
import { targetOf, type ForwarderSettings, type Target } from './settings.js';
import { findWithBacklog, STEERED, takeLease } from './store/destinations.js';
import { setAsideOverdue } from './store/results.js';

const BROKER_ANSWER_MS = SECOND / 2;
const BROKER_RETRY_MS = 5 * SECOND;
/** The broker does not count the messages that are being stored, so a queue stays full for this long. */
const BROKER_SETTLE_MS = SECOND;

/** They wait as long as any other forward, in case the destination comes back. */
export async function setAsideOrphans(
  { db, config }: Services,
  { giveUpAfter }: ForwarderSettings,
): Promise<number> {
  let total = 0;
  for (const name of await findWithBacklog(db))
    if (!config.settings.destinations.some((destination) => destination.name === name))
      total += await setAsideOverdue(db, name, giveUpAfter, 'is no longer in the settings');
  return total;
}

/** Runs a sender for each destination until the deadline. */
export async function forwardDeliveries(
  step: StepContext,
  services: Services,
  settings: ForwarderSettings,
  { deadlineMs }: Pick<Window, 'deadlineMs'>,
): Promise<ForwardCounts> {
  const {
    env,
    settings: { destinations },
  } = services.config;
  const counts = (step.savedProgress ?? { forwarded: 0, failed: 0, set_aside: 0 }) as ForwardCounts;
  // A sender fails only for PostgreSQL. The others then end too, so that the next cycle starts them all.
  const ended = new AbortController();
  const window: SharedWindow = {
    services,
    log: step.log,
    signal: AbortSignal.any([step.signal, ended.signal]),
    deadlineMs,
    keepingOpen: new Set(destinations.map(({ name }) => name)),
    listeners: new Set(),
    isListening: false,
    brokerHasDeliveries: watchBroker(services.publisher),
    count(name, by = 1) {
      counts[name] += by;
      step.saveProgress(counts);
    },
  };
  window.count('set_aside', await setAsideOrphans(services, settings));
  void listen(env.DATABASE_URL, FORWARDS_CHANNEL, window.signal, (payload) => {
    window.isListening = payload !== undefined;
    if (!window.isListening) services.db.query(`NOTIFY ${FORWARDS_CHANNEL}`).catch(() => undefined);
    for (const listener of window.listeners) listener(payload === STEERED);
  });
  const errors: unknown[] = [];
  await Promise.all(
    destinations.map((destination) =>
      sendWhileLeased(window, targetOf(settings, destination)).catch((error: unknown) => {
        errors.push(error);
        ended.abort();
      }),
    ),
  );
  ended.abort();
  if (errors.length > 0) throw joinErrors(errors);
  return counts;
}

/** One sender at a time keeps the order and the limits, whatever the number of processes and runs. */
async function sendWhileLeased(window: SharedWindow, target: Target): Promise<void> {
  const { services, signal, deadlineMs, keepingOpen } = window;
  do {
    const lease = { name: target.name, senderId: randomUUID() };
    const row = await takeLease(services.db, lease, LEASE_MS);
    if (row) await runSender(window, target, lease, row);
    else await pause(target.pollInterval, signal);
  } while (!signal.aborted && Date.now() < deadlineMs);
  keepingOpen.delete(target.name);
}

/** Whether deliveries wait on `github-database`. A broker that does not answer holds up no forward. */
function watchBroker(publisher: Publisher): () => Promise<boolean> {
  let fullUntilMs = 0;
  let askAtMs = 0;
  return async () => {
    if (Date.now() >= askAtMs) {
      await withDeadline(publisher.depth('github-database'), BROKER_ANSWER_MS, 'RabbitMQ').then(
        (depth) => depth > 0 && (fullUntilMs = Date.now() + BROKER_SETTLE_MS),
        () => (askAtMs = Date.now() + BROKER_RETRY_MS),
      );
    }
    return Date.now() < fullUntilMs;
  };
}
