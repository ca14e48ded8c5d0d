import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { WORKING_TREE } from '../../scripts/releases.js';
import { pullRequestBody, reviewBody } from '../../src/dev/github/bodies.js';
import { queueState } from '../support/broker.js';
import { pullRequestPayload } from '../support/payloads.js';
import { createFolder } from '../support/process.js';
import { startProxy } from '../support/proxy.js';
import { createInstallation, eventually } from './installation.js';
import { leaveBotWork } from './named-bot.js';

const PAUSED = ['worker:cleanup', 'worker:outbox-relay:acme/api'];
const BRIEF = { window: '3s', sleepBetweenCycles: '1s' };
const WORKERS = {
  service: { ...BRIEF, peakHours: { days: [] } },
  'database-service': BRIEF,
  hooks: BRIEF,
  cleanup: { window: BRIEF.window },
  // It sleeps across the upgrade, however long that takes.
  maintenance: { sleepBetweenCycles: '1h' },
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

const pathOf = ({ name, repository }, action = '') =>
  `workers/${name}${action}${repository ? `?repository=${repository}` : ''}`;
const steer = (server, loop, action) => server.api(pathOf(loop, `/${action}`), {});

async function readLoops(server) {
  const { items } = await server.api('workers?limit=100');
  return Object.fromEntries(items.map((loop) => [loop.workflowId, loop]));
}

/** Has a release store each kind of unfinished work. Its `serve` and a `server` are left running. */
export async function leaveWork(release, version) {
  const hasNamedBots = version !== '0.1.0';
  const installation = await createInstallation({
    workers: WORKERS,
    // A cycle of an old worker may fail on the new schema, before that worker steps aside.
    backoff: { unknown: { initial: '2s' } },
    ...(hasNamedBots && { bots: { lease: '10m' } }),
  });
  const { github, repository, bot, sql, cli } = installation;
  const database = await startProxy(installation.databaseUrl);
  const serve = await installation.start(release);
  await eventually(async () => (await serve.api('health')).supervisor.state === 'running');
  const server = await installation.start(release, 'server', { DATABASE_URL: database.url });

  // Deliveries, which the destination refuses and so is owed, and a claim.
  bot.answer = () => ({ status: 500 });
  const pulls = [1, 2].map((number) => github.addPullRequest(repository, { number }));
  const stored = [];
  const payloadOf = (pull, more) => pullRequestPayload(pullRequestBody(pull), more);
  for (const pull of pulls) stored.push(await serve.post('pull_request', payloadOf(pull)));
  const dead = await serve.post('pull_request', 'not JSON');
  const tried = `SELECT FROM forwards WHERE state = 'pending' AND last_result IS NOT NULL`;
  await eventually(async () => (await sql(tried)).length === 3);
  const [claim] = (await serve.api('pull-requests/claim', {})).items;

  // A review, of which each release stores less than the working tree does.
  const review = reviewBody(github.addReview(pulls[0]));
  const reviewed = payloadOf(pulls[0], { action: 'submitted', review });
  stored.push(await serve.post('pull_request_review', reviewed));
  const expectBotToGoOn = hasNamedBots && (await leaveBotWork(installation, release, serve, pulls));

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

  async function expectBackgroundMigrations() {
    const owed = 'SELECT name FROM background_migrations WHERE done_at IS NULL OR skipped > 0';
    await eventually(async () => (expect(await sql(owed)).toEqual([]), true));
    expect(await sql('SELECT author_id FROM github_reviews')).toEqual([
      { author_id: String(review.user.id) },
    ]);
    const subjects = await sql(
      `SELECT subject FROM forwards WHERE delivery_id = '${stored[0].id}'`,
    );
    expect(subjects).toEqual([{ subject: 'issue:100:1' }]);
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

    /** One by one, since on a busy machine some loop of a whole list is always slow to answer. */
    async untilLoopsRun(next) {
      const now = {};
      for (const [id, loop] of Object.entries(loops)) {
        const state = expect.stringMatching(
          PAUSED.includes(id) ? /^paused/ : /^(running|sleeping|backing)/,
        );
        await eventually(async () => {
          now[id] = await next.api(pathOf(loop));
          expect(now[id]).toMatchObject({ state });
          return true;
        });
      }
      await eventually(async () => (await next.api('health')).supervisor.state === 'running');
      return now;
    },

    async expectToGoOn(next, { deliveries, task }) {
      await expectBackgroundMigrations();
      await expectDeliveries(next, deliveries);
      await expectClaim(next);
      await expectBackfill(next);
      // After the backfill, whose rate limit holds up a bot's requests too.
      if (expectBotToGoOn) await expectBotToGoOn(next);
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
