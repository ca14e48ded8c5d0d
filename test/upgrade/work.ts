import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { WORKING_TREE } from '../../scripts/releases.js';
import { queueState } from '../support/broker.js';
import { pullRequestPayload } from '../support/payloads.js';
import { createFolder } from '../support/process.js';
import { startProxy } from '../support/proxy.js';
import { createInstallation, eventually } from './installation.js';

const PAUSED = ['worker:cleanup', 'worker:outbox-relay:acme/api'];
const BRIEF = { window: '3s', sleepBetweenCycles: '1s' };
const WORKERS = {
  service: { ...BRIEF, peakHours: { days: [] } },
  'database-service': BRIEF,
  hooks: BRIEF,
  cleanup: { window: BRIEF.window },
  'issue-poller': BRIEF,
  'outbox-relay': BRIEF,
  'issue-explainer': BRIEF,
  // Its window stays as long as it is by default, so one is open across the upgrade.
  forwarder: { backoff: { max: '2s' } },
  scheduler: { sleepBetweenCycles: '2s' },
};

const gated = (name) => `echo ran >> ${name}.log; until [ -e ${name}.go ]; do sleep 0.1; done`;
const SCHEDULE = {
  tasks: [{ id: 'report', command: gated('task'), every_minutes: 999_983 }],
  jobs: { slow: gated('job'), mail: 'cat >> mail.log' },
};

const steer = (server, { name, repository }, action) =>
  server.api(`workers/${name}/${action}${repository ? `?repository=${repository}` : ''}`, {});

async function readLoops(server) {
  const { items } = await server.api('workers?limit=100');
  return Object.fromEntries(items.map((loop) => [loop.workflowId, loop]));
}

/** Has a release store each kind of unfinished work. Its `serve` and a `server` are left running. */
export async function leaveWork(release) {
  const installation = await createInstallation(WORKERS);
  const { github, repository, bot, sql, cli } = installation;
  const database = await startProxy(installation.databaseUrl);
  const serve = await installation.start(release);
  await eventually(async () => (await serve.api('health')).supervisor.state === 'running');
  const server = await installation.start(release, 'server', { DATABASE_URL: database.url });

  // Deliveries, which the destination refuses and so is owed, and a claim.
  bot.answer = () => ({ status: 500 });
  const stored = [];
  for (const number of [1, 2]) {
    const { id } = github.addPullRequest(repository, { number });
    stored.push(await serve.post('pull_request', pullRequestPayload({ id, number })));
  }
  const dead = await serve.post('pull_request', 'not JSON');
  const tried = `SELECT FROM forwards WHERE state = 'pending' AND last_result IS NOT NULL`;
  await eventually(async () => (await sql(tried)).length === 3);
  const [claim] = (await serve.api('pull-requests/claim', {})).items;

  // A project with a task and a job that are running, and a job that is queued.
  const project = createFolder({ 'schedule.yaml': JSON.stringify(SCHEDULE) });
  const read = (file) => readFileSync(join(project, file), 'utf8');
  const open = (gate) => writeFileSync(join(project, `${gate}.go`), '');
  expect(await cli(release, ['project', 'add', 'shop', project])).toMatchObject({ code: 0 });
  await serve.api('projects/shop/jobs', { type: 'slow' });
  await eventually(() => read('task.log') && read('job.log'));
  await serve.api('projects/shop/jobs', { type: 'mail', payload: { order: 7 } });

  // A backfill that has the pull requests, and is kept from the jobs.
  github.addPullRequest(repository, { number: 3 });
  github.addJob(github.addRun(repository));
  const rateLimit = { path: /jobs$/, status: 429, headers: { 'retry-after': '2' } };
  const endRateLimit = github.addFault(rateLimit);
  const backfill = await serve.api('backfill', {});
  await eventually(() => github.requests.some(({ status }) => status === 429));

  // Paused loops, and a stopped one that leaves a delivery on `github-database`.
  const first = await readLoops(serve);
  for (const id of PAUSED) await steer(serve, first[id], 'pause');
  await steer(serve, first['worker:database-service'], 'stop');
  const loops = await eventually(async () => {
    const now = await readLoops(serve);
    expect(PAUSED.map((id) => now[id].state)).toEqual(['paused', 'paused']);
    expect(now['worker:database-service'].state).toBe('stopped');
    expect(now['worker:maintenance'].state).toBe('sleeping');
    return now;
  });
  await database.down();
  const queued = await server.post('ping', { sent: 'while PostgreSQL was down' });
  await database.up();
  await eventually(
    async () => (await queueState(installation.amqpUrl, 'github-database')).messageCount === 1,
  );
  expect(await sql(`SELECT FROM github_deliveries WHERE id = '${queued.id}'`)).toEqual([]);

  const runsOfPaused = () =>
    sql(`SELECT id FROM worker_runs WHERE worker IN ('cleanup', 'outbox-relay') ORDER BY 1`);
  const pausedRuns = await runsOfPaused();
  const taskOutcomes = async () =>
    (await sql(`SELECT outcome FROM project_runs WHERE task = 'report'`)).map((run) => run.outcome);

  async function expectDeliveries(next, deliveries) {
    const all = [...stored, queued, ...deliveries, await next.post('ping', { sent: 'afterwards' })];
    expect([...all, dead].filter(({ status }) => status !== 202)).toEqual([]);
    const accepted = new Map();
    bot.answer = ({ headers, body }) => (accepted.set(headers['x-github-delivery'], body), {});
    await eventually(async () => {
      const rows = await sql('SELECT id, state FROM github_deliveries');
      const states = new Map(rows.map(({ id, state }) => [id, state]));
      expect(all.filter(({ id }) => states.get(id) !== 'applied')).toEqual([]);
      expect(states.get(dead.id)).toBe('dead');
      expect([...all, dead].filter(({ id, body }) => accepted.get(id) !== body)).toEqual([]);
      return true;
    });
  }

  async function expectClaim(next) {
    const { items } = await next.api('pull-requests/claim', { limit: 100 });
    expect(items.map(({ number }) => number)).toContain(3 - claim.number);
    expect(items.map(({ id }) => id)).not.toContain(claim.id);
    const token = { claimToken: claim.claimToken };
    expect(await next.api(`pull-requests/${claim.id}/renew`, token)).toMatchObject(token);
    await next.api(`pull-requests/${claim.id}/finish`, token);
    const row = `SELECT FROM github_pull_requests WHERE processing_state = 'PROCESSING' AND id = ${claim.id}`;
    expect(await sql(row)).toEqual([]);
  }

  async function expectBackfill(next) {
    endRateLimit();
    await eventually(async () => {
      expect(await next.api('backfill')).toMatchObject({
        id: backfill.id,
        state: 'finished',
        pullRequests: { added: 1 },
        jobs: { added: 1 },
        problems: [],
      });
      return true;
    });
    expect(github.requests.filter(({ path }) => path.endsWith('/pulls'))).toHaveLength(1);
  }

  async function expectProject(next, taskOutcome) {
    open('job');
    await eventually(async () => {
      const { items } = await next.api('projects/shop/jobs');
      expect(items).toMatchObject([{ state: 'done' }, { state: 'done' }]);
      return true;
    });
    expect(read('mail.log')).toBe('{"order":7}');
    expect(read('task.log')).toBe('ran\n');
    expect(await taskOutcomes()).toEqual([taskOutcome]);
  }

  /** A loop may say that it runs and do nothing, so each must finish a cycle. */
  async function expectCycles(next) {
    expect(await runsOfPaused()).toEqual(pausedRuns);
    const since = new Date().toISOString();
    for (const loop of Object.values(loops)) {
      // A pause closes the forwarder's window, so that it begins another.
      if (loop.name === 'forwarder') await steer(next, loop, 'pause');
      await steer(next, loop, 'resume');
      await steer(next, loop, 'trigger');
    }
    await eventually(async () => {
      const runs = await sql(
        `SELECT worker FROM worker_runs WHERE started_at > '${since}'
         AND (outcome = 'succeeded' OR worker = 'forwarder')`,
      );
      const idle = Object.values(loops).filter(({ name }) => !runs.some((r) => r.worker === name));
      expect(idle).toEqual([]);
      return true;
    });
  }

  return {
    installation,
    serve,
    server,
    loops,

    /** Lets the task's command end while the old executor still runs it. */
    async finishTask() {
      open('task');
      await eventually(async () => (await taskOutcomes())[0] !== 'running');
    },

    untilLoopsRun: (next) =>
      eventually(async () => {
        expect((await next.api('health')).supervisor).toMatchObject({ state: 'running' });
        const now = await readLoops(next);
        const expected = (id) => (PAUSED.includes(id) ? /^paused/ : /^(running|sleeping|backing)/);
        const others = Object.keys(loops).filter((id) => !expected(id).test(now[id].state));
        expect(others.map((id) => `${id} is ${now[id].state}: ${now[id].detail}`)).toEqual([]);
        return now;
      }),

    async expectToGoOn(next, { deliveries, task }) {
      await expectDeliveries(next, deliveries);
      await expectClaim(next);
      await expectBackfill(next);
      await expectProject(next, task);
      await expectCycles(next);
      await eventually(async () => {
        const { problems } = (await cli(WORKING_TREE, ['status', '--json'])).json();
        expect(problems).toEqual([]);
        return true;
      });
    },
  };
}
