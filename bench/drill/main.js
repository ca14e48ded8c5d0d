// `npm run drill [-- --seed 7] [--short] [--sabotage]`: deliveries to two servers and two workers,
// while each thing that can break does. docs/reference/what-is-tested.md says what it checks.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';
import { workers } from '../../dist/app/workers.js';
import { buildRelease, RELEASES, WORKING_TREE } from '../../scripts/releases.js';
import { startGitHubApp } from '../github-app.js';
import { enabledLoops, printFigures, SECRET, until, withRig } from '../rig.js';
import { addBotRepository, BOT_REPOSITORY, startBots } from './bots.js';
import { liveOut, seededRandom, shuffled } from './events.js';
import { faultsOf, sabotage, upgrade } from './faults.js';
import { checkOrder } from './order.js';
import { readState, stateWithoutFaults } from './state.js';
import { startTraffic } from './traffic.js';
import { killWriter } from './writes.js';

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    short: { type: 'boolean' },
    sabotage: { type: 'boolean' },
  },
});
if (!/^\d{1,9}$/.test(flags.seed)) throw new Error('--seed must be a whole number.');
// The longest timeout of ours is a query's 30 s. The short drill outlasts only the intake's.
const size = flags.short
  ? { deliveries: 3000, perSecond: 15, downMs: 2000, frozenMs: 4000, killWriterAt: ['comments'] }
  : {
      deliveries: 20_000,
      perSecond: 35,
      downMs: 5000,
      frozenMs: 35_000,
      killWriterAt: ['comments', 'labels'],
    };
const COME_BACK_MS = 120_000;
const random = seededRandom(Number(flags.seed));
const release = RELEASES.at(-1);
const firstBuild = flags.sabotage ? WORKING_TREE : buildRelease(release);

/** Two of each process. The first of a kind is the one that gets killed. */
async function startProcesses({ start }, options) {
  // The bots write faster than GitHub would allow. The release does not know this setting.
  const settings = { ...options.settings, github: { writeLimits: [] } };
  const launch = (kind) => start(kind, { ...options, settings });
  const first = (kind) => start(kind, { ...options, build: firstBuild });
  const all = {
    server: [await first('server'), await first('server')],
    worker: [await first('worker'), await first('worker')],
  };
  return {
    servers: all.server,
    kill: (kind, index = 0) => Object.assign(all[kind][index], { killed: true }).kill('SIGKILL'),
    // A restarted worker asks the supervisor for the loops, which is part of what is drilled.
    restart: async (kind, index = 0) => (all[kind][index] = await launch(kind)),
    /** Puts a process of the working tree in the place of each, and returns the old ones, still running. */
    async replaceAll() {
      const old = Object.values(all).flat();
      for (const [kind, pair] of Object.entries(all)) {
        for (const index of pair.keys()) pair[index] = await launch(kind);
      }
      return old;
    },
  };
}

await withRig(drill, { schemaOf: firstBuild });

async function drill(rig) {
  const { db } = rig;
  const { github, env } = await startGitHubApp({
    onEvent: (event, payload) => github.emit(event, payload, { hook }),
    contentLimits: [],
    primaryLimit: null,
    secondaryLimit: null,
  });
  const repository = github.addRepository('acme/api');
  const hook = github.addHook({ repository, secret: SECRET });
  // Nothing is sent to the App's own hook, but recovery reads its log too.
  github.addHook();
  addBotRepository(github);
  /** The first arrival of each delivery, in order. */
  const forwarded = new Map();
  const bot = createServer((request, response) => {
    const { 'x-github-delivery': guid, 'x-hookwarden-late': late } = request.headers;
    request.resume().on('end', () => {
      if (!forwarded.has(guid)) forwarded.set(guid, { isLate: late === 'true' });
      response.end();
    });
  });
  await once(bot.listen(0, '127.0.0.1'), 'listening');

  // Every loop cycles within seconds, so that each can be seen to come back. Backoffs are the defaults.
  const quick = Object.fromEntries(
    workers.map(({ name, window }) => [
      name,
      { sleepBetweenCycles: '3s', ...(window && { window: '5s' }) },
    ]),
  );
  Object.assign(quick.service, { peakHours: { days: [] } });
  Object.assign(quick.hooks, {
    sources: [{ repository: 'acme/api', hookId: hook.id }],
    overlap: '1m',
  });
  const processes = await startProcesses(rig, {
    env,
    settings: {
      workers: quick,
      destinations: [
        {
          name: 'bot',
          repositories: ['acme/api'],
          url: `http://127.0.0.1:${bot.address().port}`,
          secretEnv: 'GITHUB_WEBHOOK_SECRET',
        },
      ],
    },
  });
  let loops;

  /** Seconds until each loop has finished a good cycle. */
  async function comeBack() {
    const since = new Date();
    loops ??= await enabledLoops(processes.servers[1]);
    const query = `SELECT DISTINCT worker FROM worker_runs WHERE outcome = 'succeeded' AND finished_at > $1`;
    const allBack = async () =>
      (await db.query(query, [since]).catch(() => [])).length >= loops.length;
    return until('the loops', allBack, { timeoutMs: COME_BACK_MS, intervalMs: 500 }).then(
      () => (Date.now() - since) / 1000,
      () => Infinity,
    );
  }

  const events = liveOut(github, repository, size.deliveries, random);
  const sends = shuffled(
    events.flatMap((event) => (random() < 0.05 ? [event, event] : [event])),
    random,
    300,
  );
  const parts = { ...rig, github, hook, processes };
  const traffic = startTraffic(parts, sends, size.perSecond, random);
  // The release has no named bots, so they start after the upgrade.
  let bots;
  const faults = flags.sabotage
    ? [['wipe RabbitMQ while PostgreSQL is down', () => sabotage(parts, size)]]
    : [
        // First, so that the other faults meet the working tree.
        [
          `upgrade from ${release.version}`,
          async () => {
            await upgrade(parts, size);
            bots = await startBots(parts, seededRandom(Number(flags.seed)));
          },
        ],
        // Next, while the writer is sure to be at work.
        ...size.killWriterAt.map((what) => [
          `kill -9 the writer as it adds ${what}`,
          () => killWriter(parts, what),
        ]),
        ...shuffled(
          Object.entries(faultsOf({ ...parts, traffic, bots: () => bots }, size)),
          random,
        ),
      ];
  const comebacks = [];
  for (const [index, [name, fault]] of faults.entries()) {
    const refusedBefore = traffic.refusals.length;
    await fault();
    // Always after the upgrade, since a later restart of a worker would hide loops that it left stopped.
    const waits = !flags.short || index === 0 || index === faults.length - 1;
    if (waits) comebacks.push(await comeBack());
    const back = waits ? `, loops back in ${comebacks.at(-1).toFixed(0)} s` : '';
    console.error(
      `${name}: ${traffic.sent()} sent so far, ${traffic.refusals.length - refusedBefore} refused${back}`,
    );
  }
  await bots?.stopOpening();
  await traffic.finish();

  const doneRows = async () =>
    new Map(
      (
        await db.query(
          `SELECT id, source FROM github_deliveries WHERE state = 'applied' AND repository <> $1`,
          [BOT_REPOSITORY],
        )
      ).map(({ id, source }) => [id, source]),
    );
  const settled = async () =>
    forwarded.size >= events.length && (await doneRows()).size >= events.length;
  // What is still missing then is reported below.
  await until('every delivery', settled, {
    timeoutMs: COME_BACK_MS,
    intervalMs: 1000,
  }).catch(() => undefined);

  const applied = await doneRows();
  const acknowledged = [...traffic.acknowledged];
  const others = events.map(({ guid }) => guid).filter((guid) => !traffic.acknowledged.has(guid));
  const whole = (guids) => guids.filter((guid) => applied.has(guid) && forwarded.has(guid));
  const recovered = others.filter((guid) => applied.get(guid) === 'recovered').length;
  const [state, calm] = [
    await readState(db, github.findRepository(BOT_REPOSITORY).id),
    await stateWithoutFaults(rig, events),
  ];
  const differing =
    [...state].filter((row) => !calm.has(row)).length +
    [...calm].filter((row) => !state.has(row)).length;
  const order = await checkOrder(db, events, forwarded);
  const botRows = (await bots?.check(COME_BACK_MS)) ?? [];
  const slowest = Math.max(...comebacks);
  await github.close();
  bot.close().closeAllConnections();

  console.log(
    `\nSeed ${flags.seed}: ${sends.length} posts of ${events.length} deliveries, and ${faults.length} faults.`,
  );
  printFigures([
    [
      'Got 202: stored once, applied and forwarded',
      `${whole(acknowledged).length} of ${acknowledged.length}, and ${acknowledged.filter((guid) => !applied.has(guid)).length} not applied`,
      'all',
      whole(acknowledged).length === acknowledged.length && applied.size <= events.length,
    ],
    // One that a server stored just before it was killed needs no recovery.
    [
      "Got none: recovered from GitHub's log",
      `${whole(others).length} of ${others.length}, ${recovered} of them from the log`,
      'all',
      whole(others).length === others.length && recovered > 0,
    ],
    [
      'First arrivals out of order and not marked late',
      `${order.unordered} of ${order.checked}`,
      '0',
      order.unordered === 0 && order.checked > events.length / 2,
    ],
    ['Marked late', order.lateShares, 'reported', true],
    ...botRows,
    [
      'State rows unlike those of a run with no faults',
      `${differing} of ${calm.size}`,
      '0',
      differing === 0,
    ],
    [
      'Requests that a running server refused',
      `${traffic.refusals.length}`,
      '0',
      traffic.refusals.length === 0,
    ],
    [
      `All ${loops.length} loops came back unaided`,
      `within ${slowest.toFixed(0)} s`,
      `${COME_BACK_MS / 1000} s`,
      slowest < Infinity,
    ],
  ]);
}
