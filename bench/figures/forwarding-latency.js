import { setTimeout as sleep } from 'node:timers/promises';
import { startBot } from '../bot.js';
import { nextRequest, openConnection, quantile } from '../load.js';
import { until } from '../rig.js';
import { startPeer } from './throughput.js';

const PER_SECOND = 25;
const WARM_UP = 100;
const COUNT = 750;

/** Posts at a steady rate, and gives each request after the warm-up with its start and answer time. */
export async function postSteadily(url, next = nextRequest) {
  const connections = await Promise.all(Array.from({ length: 8 }, () => openConnection(url)));
  const startedAt = performance.now();
  const posts = [];
  await Promise.all(
    connections.map(async (connection, first) => {
      for (let turn = first; turn < WARM_UP + COUNT; turn += connections.length) {
        await sleep(Math.max(0, startedAt + (1000 * turn) / PER_SECOND - performance.now()));
        const request = next();
        const sentAt = performance.now();
        const { ms } = await connection.post(request);
        if (turn >= WARM_UP) posts.push({ guid: request.guid, sentAt, ms });
      }
      connection.close();
    }),
  );
  return posts;
}

export default async function forwardingLatency(rig) {
  const bot = await startBot();
  const { webhookUrl } = await rig.start('serve', {
    settings: { destinations: [bot.destination()] },
  });
  const posts = await postSteadily(webhookUrl);
  await until('the last post at the bot', () => bot.arrivals.size >= WARM_UP + COUNT);
  const ours = posts.map(({ guid, sentAt }) => bot.arrivals.get(guid) - sentAt);
  const peer = (await postSteadily(await startPeer(rig))).map(({ ms }) => ms);
  const at = (times, share) => Math.round(quantile(times, share));
  return [
    [
      `POST to bot, at ${PER_SECOND} a second`,
      `median ${at(ours, 0.5)} ms, p95 ${at(ours, 0.95)} ms; the peer answers at p95 in ${at(peer, 0.95)} ms`,
      'p95 under 50 ms',
      at(ours, 0.95) < 50,
    ],
  ];
}
