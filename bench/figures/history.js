import { openTemporal } from '../../dist/platform/temporal/connection.js';
import { until } from '../rig.js';

const CYCLES = 5000;

export default async function history({ env, sdk, start }) {
  await start('worker', {
    loops: ['stale-claims'],
    settings: { workers: { 'stale-claims': { sleepBetweenCycles: '1ms' } } },
  });
  const temporal = openTemporal({
    address: env.TEMPORAL_ADDRESS,
    namespace: 'default',
    taskQueue: 'hookwarden',
  });
  let longest = 0;
  const { state, cycles } = await until(
    `${CYCLES} cycles`,
    async () => {
      longest = Math.max(
        longest,
        (await temporal.client.workflow.getHandle('worker:stale-claims').describe()).historyLength,
      );
      const status = await sdk.status('stale-claims');
      return status.cycles >= CYCLES && status;
    },
    { intervalMs: 700, timeoutMs: 3_600_000 },
  );
  await temporal.close();
  return [
    [
      'Workflow history',
      `at most ${longest} events over ${cycles} cycles; the loop is ${state}`,
      'bounded, and alive',
      longest < 1000 && ['running', 'sleeping'].includes(state),
    ],
  ];
}
