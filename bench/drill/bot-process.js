// The auto-merge example, slowed so that a kill finds it at work. It logs when it knows its lease to be valid.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../dist/index.js';
import autoMerge from '../../examples/auto-merge.js';

const { bots } = await connect();
let calls = 0;
console.error(JSON.stringify({ msg: 'started' }));
await bots.run('auto-merge', { concurrency: 4, onError: () => undefined }, async (context) => {
  const call = `${process.pid} ${calls++}`;
  for (let turn = 0; turn < 4; turn++) {
    const atMs = Date.now();
    // A step refuses once the lease is lost.
    await context.step('lease', () => undefined);
    console.error(JSON.stringify({ msg: 'holding', id: context.pullRequest.id, call, atMs }));
    await sleep(150);
  }
  return autoMerge(context);
});
