import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildRelease, RELEASES, WORKING_TREE } from '../../scripts/releases.js';
import { onFinished } from '../support/services.js';
import { withChangedWorkflows } from './copies.js';
import { eventually } from './installation.js';
import { leaveWork } from './work.js';

/** At 10 a second, these retryUntilAvailable several cycles of each loop that has a short window. */
const DELIVERIES_PER_STAGE = 100;
const AT_WORK = ['running', 'sleeping', 'backing-off', 'paused', 'disabled'];

/** Posts to each of `servers` in turn, which may be changed meanwhile, and keeps every answer. */
function startTraffic(servers) {
  const traffic = { servers, answers: [] };
  let posting;
  let ended = false;
  const finished = (async () => {
    for (let sent = 0; !ended; sent++) {
      posting = traffic.servers[sent % traffic.servers.length].post('ping', { sent });
      traffic.answers.push(await posting.catch((error) => ({ status: String(error.cause) })));
      await sleep(100);
    }
  })();
  const end = () => ((ended = true), finished);
  onFinished(end);
  return {
    async moveTo(next) {
      traffic.servers = next;
      await Promise.allSettled([posting]);
    },
    async goOn() {
      const wanted = traffic.answers.length + DELIVERIES_PER_STAGE;
      await eventually(() => traffic.answers.length >= wanted);
    },
    end: () => end().then(() => traffic.answers),
  };
}

async function stop(program) {
  expect(await program.kill('SIGTERM')).toMatchObject({ code: 0 });
}

describe.for(RELEASES)('from $version', (release) => {
  let old;
  beforeAll(() => void (old = buildRelease(release)));

  test.for([
    ['the working tree', false],
    ['code that can replay none of its workflows', true],
  ])('all work goes on after a restart with %s', async ([, changed], { annotate }) => {
    const build = changed ? withChangedWorkflows(WORKING_TREE) : WORKING_TREE;
    const work = await leaveWork(old);
    const { workflow } = work.installation.temporal;
    const { workflowId, runId } = await workflow.getHandle('worker:cleanup').describe();
    await stop(work.serve);
    const pending = await work.server.post('ping', { sent: 'while no worker ran' });
    await stop(work.server);

    const startedAt = Date.now();
    const next = await work.installation.start(build);
    const loops = await work.untilLoopsRun(next);
    await annotate(`The loops ran ${Date.now() - startedAt} ms after the new process was started.`);

    expect(loops['worker:maintenance'].nextRunAt).toBe(work.loops['worker:maintenance'].nextRunAt);
    await work.expectToGoOn(next, { deliveries: [pending], task: 'interrupted' });
    // An execution that could be replayed would have gone on, or ended by itself.
    const { status } = await workflow.getHandle(workflowId, runId).describe();
    if (changed) expect(status.name).toBe('TERMINATED');
  });

  test.for([
    ['the new version is started beside the old', false],
    ['the old version runs alone on the new schema first', true],
  ])('all work goes on when %s', async ([, migrateFirst], { annotate }) => {
    const work = await leaveWork(old);
    const { start, cli } = work.installation;
    const traffic = startTraffic([work.serve, work.server]);
    if (migrateFirst) {
      expect(await cli(WORKING_TREE, ['migrate'])).toMatchObject({ code: 0 });
      await traffic.goOn();
    }

    const next = await start(WORKING_TREE);
    await traffic.moveTo([work.serve, work.server, next]);
    await traffic.goOn();
    // The loops may wait for the old worker to leave, but not in silence.
    const { problems } = await eventually(async () => {
      const status = await cli(WORKING_TREE, ['status', '--json']);
      const report = status.json();
      if (report.workers.some(({ state }) => !AT_WORK.includes(state))) {
        expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('older version') });
      }
      return report;
    });
    await annotate(`Beside the old worker: ${problems.map(({ summary }) => summary).join('; ')}`);
    await work.finishTask();

    await traffic.moveTo([work.server, next]);
    await stop(work.serve);
    const leftAt = Date.now();
    await work.untilLoopsRun(next);
    await annotate(`The loops ran ${Date.now() - leftAt} ms after the old worker had left.`);

    const deliveries = await traffic.end();
    await stop(work.server);
    await work.expectToGoOn(next, { deliveries, task: 'succeeded' });
  });
});
