import { setTimeout as sleep } from 'node:timers/promises';
import { startBot } from '../bot.js';
import { cpuSeconds } from '../rig.js';

// The start's own work, such as compiling and V8's compaction of the heap, is over by then.
const SETTLING_SECONDS = 45;
// One whole window of the consumers, with its turn to the next.
const SECONDS = 300;

export default async function idle({ stack, start }) {
  const bot = await startBot();
  const pids = [
    (await start('serve', { settings: { destinations: [bot.destination()] } })).pid,
    stack.temporal.pid(),
  ];
  await sleep(SETTLING_SECONDS * 1000);
  const before = pids.map(cpuSeconds);
  await sleep(SECONDS * 1000);
  const [ours, temporal] = pids.map(
    (pid, index) => (100 * (cpuSeconds(pid) - before[index])) / SECONDS,
  );
  return [
    [
      'Idle, with Temporal and one destination',
      `${(ours + temporal).toFixed(1)}% of one core (${ours.toFixed(1)} + ${temporal.toFixed(1)})`,
      'under 5%',
      ours + temporal < 5,
    ],
  ];
}
