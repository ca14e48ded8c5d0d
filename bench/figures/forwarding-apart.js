import { startBot } from '../bot.js';
import { rateToPeer, takeTurns } from './throughput.js';

/** Each body is then read back twice. The target is the best rate of 0.2.0, in one process. */
export default async function forwardingApart(rig) {
  const bot = await startBot();
  const settings = { destinations: [bot.destination()] };
  const { webhookUrl } = await rig.start('server', { settings });
  await rig.start('worker', { settings });
  const runs = await takeTurns(rig, { ours: [webhookUrl, bot.arrived] });
  return [rateToPeer('From the POST to the bot, with server and worker apart', runs, 'ours', 1.2)];
}
