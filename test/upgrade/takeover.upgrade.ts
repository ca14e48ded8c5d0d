import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { buildRelease, RELEASES, WORKING_TREE } from '../../scripts/releases.js';
import { onFinished } from '../support/services.js';
import { withChangedWorkflows } from './copies.js';
import { eventually } from './installation.js';
import { leaveWork } from './work.js';

const DELIVERIES_PER_STAGE = 15;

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

const migrationsOf = (build) => readdirSync(join(build, 'migrations')).length;

const latest = RELEASES.at(-1);
const builds = new Map();
beforeAll(() => RELEASES.forEach((release) => builds.set(release, buildRelease(release))));
const leaveWorkOf = (release) => leaveWork(builds.get(release), release.version);

test.for([
  ...RELEASES.slice(0, -1).map((release) => [release.version, 'the working tree', release, false]),
  [latest.version, 'code that can replay none of its workflows', latest, true],
])(
  'all work of %s goes on with %s, if its workers are stopped first',
  async ([, , release, changed], { annotate }) => {
    const build = changed ? withChangedWorkflows(WORKING_TREE) : WORKING_TREE;
    const work = await leaveWorkOf(release);
    const { workflow } = work.installation.temporal;
    const { workflowId, runId } = await workflow.getHandle('worker:cleanup').describe();
    await stop(work.serve);
    const traffic = startTraffic([work.server]);

    const startedAt = Date.now();
    const next = await work.installation.start(build);
    const loops = await work.untilLoopsRun(next);
    await annotate(`The loops ran ${Date.now() - startedAt} ms after the new process was started.`);
    await traffic.goOn();
    const deliveries = await traffic.end();
    await stop(work.server);

    expect(loops['worker:maintenance'].nextRunAt).toBe(work.loops['worker:maintenance'].nextRunAt);
    await work.expectToGoOn(next, { deliveries, task: 'interrupted' });
    // An execution that could be replayed would have gone on, or ended by itself.
    const { status } = await workflow.getHandle(workflowId, runId).describe();
    if (changed) expect(status.name).toBe('TERMINATED');
  },
);

test(`all work of ${latest.version} goes on when the new version is started beside it`, async ({
  annotate,
}) => {
  const work = await leaveWorkOf(latest);
  const traffic = startTraffic([work.serve, work.server]);

  const startedAt = Date.now();
  const next = await work.installation.start(WORKING_TREE);
  await traffic.moveTo([work.serve, work.server, next]);
  const isAside = () => work.serve.logs().some(({ msg }) => msg.includes('steps aside'));
  // A release with the working tree's schema has no reason to.
  if (migrationsOf(WORKING_TREE) > migrationsOf(builds.get(latest))) await eventually(isAside);
  await work.untilLoopsRun(next);
  await annotate(`The loops ran ${Date.now() - startedAt} ms after the new process was started.`);
  await traffic.goOn();
  await work.finishTask();

  const deliveries = await traffic.end();
  await Promise.all([stop(work.serve), stop(work.server)]);
  await work.expectToGoOn(next, { deliveries, task: 'succeeded' });
});
