import { createSecretKey } from 'node:crypto';
import type { Listener, ListenParts } from '../../core/feature.js';
import { listen } from '../../platform/http/listen.js';
import { WEBHOOK_PATH } from '../../platform/http/local-url.js';
import { requireServerVariables } from '../../platform/settings/variables.js';
import { createAddressCheck } from './address-check.js';
import { createBodyBudget } from './body-budget.js';
import { openIntake } from './intake.js';
import { createMetrics } from './metrics.js';
import { createPublicListener } from './public-listener.js';
import { startRelay } from './relay/relay.js';

export async function startIntake({
  config,
  db,
  publisher,
  registry,
  log,
}: ListenParts): Promise<Listener> {
  const env = requireServerVariables(config.env);
  const limits = config.settings.intake;
  const intake = openIntake(env.DATABASE_URL, publisher, limits.answerWithin, log);
  const metrics = createMetrics(registry);
  const shared = { intake, budget: createBodyBudget(limits), log };
  const open = createPublicListener({
    ...shared,
    metrics,
    secrets: [env.GITHUB_WEBHOOK_SECRET, env.GITHUB_WEBHOOK_SECRET_PREVIOUS ?? []]
      .flat()
      .map((secret) => createSecretKey(secret, 'utf8')),
    addressCheck: createAddressCheck(db, config.settings.addressCheck),
    bodyTimeoutMs: limits.bodyTimeout,
  });
  const listeners: { close(): PromiseLike<unknown> }[] = [open];
  const close = () => Promise.allSettled(listeners.map((listener) => listener.close()));
  try {
    if (env.RELAY_SOCKET !== undefined) {
      const relay = {
        path: env.RELAY_SOCKET,
        lineTimeoutMs: limits.bodyTimeout,
        maxValues: limits.maxBodyValues,
      };
      listeners.push(await startRelay({ ...shared, ...relay, count: metrics.countDelivery }));
    }
    const webhookUrl = (await listen(open, 'PORT', env.HOST, env.PORT)) + WEBHOOK_PATH;
    return {
      addresses: { webhookUrl, relaySocket: env.RELAY_SOCKET ?? null },
      close,
      disconnect: () => intake.close(),
    };
  } catch (error) {
    await Promise.allSettled([close(), intake.close()]);
    throw error;
  }
}
