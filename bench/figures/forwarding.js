import { startBot } from '../bot.js';
import { rateToPeer, startPeer, takeTurns } from './throughput.js';

export default async function forwarding(rig) {
  const [bot, other] = [await startBot(), await startBot()];
  const { webhookUrl } = await rig.start('serve', {
    settings: { destinations: [bot.destination()] },
  });
  const runs = await takeTurns(rig, {
    ours: [webhookUrl, bot.arrived],
    floor: [await startPeer(rig, 'floor', { BOT_URL: other.url }), other.arrived],
  });
  return [
    rateToPeer('Deliveries a second, from the POST to the bot', runs, 'ours', 1.5),
    rateToPeer('The floor of that', runs, 'floor'),
  ];
}
