import type { BotSyncSteps } from '../activities/bot-sync.js';
import { NO_CREDENTIALS } from '../runtime/runs/run.js';
import { loop } from './loop.js';

export const botSync = loop<BotSyncSteps>('bot-sync', async ({ steps, fail }) => {
  const queues = await steps.alignQueues();
  const synced = queues.bots > 0 ? await steps.syncPullRequests() : undefined;
  fail(synced?.failure);
  const counts = ['answered', 'corrected', 'failed', 'deferred', 'github_calls'];
  return {
    event: 'bot_sync',
    ...queues,
    ...Object.fromEntries(counts.map((name) => [name, synced?.counts[name] ?? 0])),
    ...(synced === null && NO_CREDENTIALS),
  };
});
