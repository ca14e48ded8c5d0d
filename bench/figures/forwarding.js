import { startBot } from '../bot.js';
import { until } from '../rig.js';
import { median, startPeer, takeTurns } from './throughput.js';

export default async function forwarding(rig) {
  const bot = await startBot();
  const { webhookUrl } = await rig.start('serve', {
    settings: { destinations: [bot.destination()] },
  });
  let total = 0;
  function allArrived(sent) {
    total += sent;
    return until('the last post at the bot', () => bot.arrivals.size >= total, { intervalMs: 10 });
  }
  const runs = await takeTurns(rig.db, [webhookUrl, allArrived], await startPeer(rig));
  const [ours, theirs] = [median(runs.ours, 'perSecond'), median(runs.peer, 'perSecond')];
  return [
    [
      'Deliveries a second, from the POST to the bot',
      `${ours}, ${(ours / theirs).toFixed(2)} times the peer's ${theirs}`,
      'at least 1.5 times',
      ours >= 1.5 * theirs,
    ],
  ];
}
