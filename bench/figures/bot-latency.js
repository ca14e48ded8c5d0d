import { nextRequest, quantile } from '../load.js';
import { runBot } from '../named-bot.js';
import { until } from '../rig.js';
import { postSteadily } from './forwarding-latency.js';

export default async function botLatency(rig) {
  const server = await rig.start('serve');
  const calledAt = new Map();
  const stop = await runBot(server, 'bot', { concurrency: 8 }, ({ events }) => {
    for (const { guid } of events) calledAt.set(guid, performance.now());
  });
  const posts = await postSteadily(server.webhookUrl, () => nextRequest('pull_request'));
  await until('the last call', () => posts.every(({ guid }) => calledAt.has(guid)));
  await stop();
  const times = posts.map(({ guid, sentAt }) => calledAt.get(guid) - sentAt);
  const at = (share) => Math.round(quantile(times, share));
  return [
    [
      'POST to handler, at 25 a second',
      `median ${at(0.5)} ms, p95 ${at(0.95)} ms`,
      'p95 under 75 ms',
      at(0.95) < 75,
    ],
  ];
}
