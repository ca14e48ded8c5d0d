import { applyDeliveries, sweepDeliveries } from '../../src/core/apply/apply.js';
import { applyOptions } from '../../src/core/apply/options.js';
import { storeBatch } from '../../src/core/deliveries/store-batch.js';
import { destinationsHealth } from '../../src/features/forwarding/health.js';
import { delivery, pullRequestPayload } from './payloads.js';
import { onFinished } from './services.js';
import { openSteps } from './steps.js';
import { waitFor } from './wait.js';

/** The forwarder's step on a database of its own, with these destinations by name. */
export async function openForwarder(destinations, forwarder = {}, { broker = false } = {}) {
  const steps = await openSteps('forwarder', {
    broker,
    env: { BOT_SECRET: 'the bot secret' },
    settings: {
      destinations: Object.entries(destinations).map(([name, fields]) => ({
        name,
        secretEnv: 'BOT_SECRET',
        ...fields,
      })),
      workers: {
        forwarder: {
          pollInterval: '10ms',
          backoff: { initial: '10ms', max: '50ms' },
          ...forwarder,
        },
      },
    },
  });
  const { db, log, config } = steps;
  const forwards = (state) =>
    db.query('SELECT * FROM forwards WHERE state = $1 ORDER BY sequence', [state]);
  return {
    steps,
    db,
    forwards,
    until: (state, count) => waitFor(async () => (await forwards(state)).length === count),
    async apply(...batch) {
      await storeBatch(db, steps.publisher, log, batch);
      await applyDeliveries(
        db,
        log,
        batch.map(({ id }) => id),
        applyOptions(config),
      );
    },
    sweep: () => sweepDeliveries(db, log, applyOptions(config)),
    /** Forwards until the deadline, which by default is the end of the test. */
    forward(deadlineMs = Date.now() + 3_600_000) {
      const controller = new AbortController();
      const running = steps
        .run({ signal: controller.signal })
        .call('forwardDeliveries', { deadlineMs });
      onFinished(() => (controller.abort(), running));
      return running;
    },
    /** The state of each subject that health reports. */
    alerts: async () =>
      Object.fromEntries(
        (await destinationsHealth(steps)).map(({ subject, state }) => [subject, state]),
      ),
  };
}

/** An edit of a pull request, received after every one made before it. */
export function edit(number, title, fields = {}) {
  const payload = pullRequestPayload(
    { id: number, number, title, ...fields },
    { action: 'edited' },
  );
  return delivery('pull_request', payload, {
    receivedAt: new Date((lastMs = Math.max(Date.now(), lastMs + 1))),
  });
}
let lastMs = 0;

export const titleOf = ({ body }) => JSON.parse(body).pull_request.title;

/** The titles that a bot was sent, in order. One that was marked late ends in `!`. */
export const titlesAt = (bot) =>
  bot.requests.map(
    (request) => titleOf(request) + (request.headers['x-hookwarden-late'] === 'true' ? '!' : ''),
  );
