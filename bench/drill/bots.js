import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import {
  checkRunBody,
  eventEnvelope,
  jobBody,
  pullRequestBody,
  reviewBody,
  runBody,
} from '../../dist/dev/github/bodies.js';
import { emitPullRequest } from '../github-app.js';
import { CONTENTS, filesIn, push, runLabeller } from '../labeller.js';
import { botsAt } from '../named-bot.js';
import { OWED } from '../requests.js';
import { startNode, until } from '../rig.js';
import { shuffled } from './events.js';
import { startIssueBot } from './issues.js';
import { checkWrites, loseAnswers, OTHER_LABELS } from './writes.js';

export const BOT_REPOSITORY = 'acme/web';
const PROGRAM = fileURLToPath(new URL('bot-process.js', import.meta.url));
const EVERY_MS = 1000;
const KINDS = [
  'ready',
  'stranger',
  'hidden failure',
  'retargeted',
  'ready',
  'failing',
  'unapproved',
  'objection lost',
  'pushed',
];

export const addBotRepository = (github) =>
  github.addRepository(BOT_REPOSITORY, {
    contents: CONTENTS,
    rulesets: { main: { checks: [{ context: 'lint' }, { context: 'test' }] } },
  });

/**
 * Opens a pull request a second for a labeller and two processes of the auto-merge bot, and an issue for an issue bot.
 * Their events come in any order. They stay in GitHub's log, from which what a killed server or a wiped broker lost is recovered.
 * A request for changes, and a change of the base and back, are never sent, so that only the reads before a merge can prevent those merges.
 */
export async function startBots({ db, github, hook, processes, folder, track }, random) {
  const repository = github.findRepository(BOT_REPOSITORY);
  // The server that is never killed.
  const server = processes.servers[1];
  const { token } = await (
    await botsAt(server)
  ).add('auto-merge', { repositories: [BOT_REPOSITORY], permissions: { contents: 'write' } });
  const stopLabeller = await runLabeller(server, [BOT_REPOSITORY], {
    concurrency: 4,
    onError: () => undefined,
  });
  const issueBot = await startIssueBot({ github, hook }, server, repository, random);
  loseAnswers(github, repository);
  const all = [];
  async function launch() {
    const program = track(
      startNode([PROGRAM], folder, {
        ADMIN_PORT: new URL(server.adminUrl).port,
        HOOKWARDEN_BOT_TOKEN: token,
      }),
    );
    all.push(program);
    await program.logged('started');
    return program;
  }
  const pair = [await launch(), await launch()];
  const pulls = [];

  async function liveOut() {
    const kind = KINDS[pulls.length % KINDS.length];
    // A round later, so that there is often a label to take off and a comment to edit.
    const earlier = kind === 'pushed' && pulls.at(-KINDS.length)?.pull;
    if (earlier)
      await emitPullRequest(github, 'synchronize', push(earlier, filesIn('web')), { hook });
    const pull = github.addPullRequest(repository, {
      files: filesIn('api', 'docs'),
      labels: OTHER_LABELS,
    });
    pulls.push({ pull, kind });
    const run = github.addRun(repository, { head_sha: pull.head.sha, head_branch: pull.head.ref });
    const check = (name, conclusion) => {
      const job = github.addJob(run, { name, conclusion });
      const given = { id: job.id, name, conclusion, suite: run.check_suite_id };
      return [
        ['workflow_job', { workflow_job: jobBody(job) }],
        ['check_run', { check_run: checkRunBody(github.addCheckRun(pull, given)) }],
      ];
    };
    const review = github.addReview(pull, {
      state: ['unapproved', 'pushed'].includes(kind) ? 'commented' : 'approved',
      ...(kind === 'stranger' && { author: 'stranger', role: 'none' }),
    });
    if (kind === 'objection lost')
      github.addReview(pull, { author: 'ann', state: 'changes_requested' });
    const events = [
      ['pull_request', { action: 'opened', pull_request: pullRequestBody(pull) }],
      [
        'pull_request_review',
        { action: 'submitted', review: reviewBody(review), pull_request: pullRequestBody(pull) },
      ],
      ['workflow_run', { workflow_run: runBody(run) }],
      ...check('lint', 'success'),
      // A second job of this name passes after it.
      ...(kind === 'hidden failure' ? check('test', 'failure') : []),
      ...check('test', kind === 'failing' ? 'failure' : 'success'),
    ];
    if (kind === 'retargeted')
      for (const base of ['release', 'main']) github.changeBase(pull, base);
    for (const [event, payload] of shuffled(events, random))
      await github.emit(event, { ...payload, ...eventEnvelope(repository) }, { hook });
  }
  let isOver = false;
  const opening = (async () => {
    while (!isOver) await Promise.all([liveOut(), issueBot.liveOut(), sleep(EVERY_MS)]);
  })();

  const holdings = (programs) =>
    programs
      .flatMap((program) => program.output().split('\n').slice(0, -1))
      .filter((line) => line.includes('"holding"'))
      .map((line) => JSON.parse(line));

  return {
    stopOpening: () => ((isOver = true), opening),

    /** Kills one in the middle of a call, and starts another. */
    async kill(index, downMs) {
      const before = holdings([pair[index]]).length;
      await until('a call of the bot', () => holdings([pair[index]]).length > before);
      await pair[index].kill('SIGKILL');
      await sleep(downMs);
      pair[index] = await launch();
    },

    async check(timeoutMs) {
      const [ready, others] = [true, false].map((wanted) =>
        pulls.filter(({ kind }) => (kind === 'ready') === wanted),
      );
      const merged = (some) => some.filter(({ pull }) => pull.merged_at !== null).length;
      const writes = () => [
        ...checkWrites(
          github,
          pulls.map(({ pull }) => pull),
        ),
        ...issueBot.check(),
      ];
      // A second comment or a wrong merge could come from any wish that is left.
      const isSettled = async () =>
        merged(ready) === ready.length &&
        writes().every(([, , , met]) => met) &&
        (await db.query(OWED)).length === 0;
      const hasSettled = await until('the writes', isSettled, { timeoutMs, intervalMs: 250 }).catch(
        () => false,
      );
      await Promise.all([stopLabeller(), issueBot.stop()]);
      // Two calls overlap if one holds its pull request again after another did.
      const [lastCall, calls] = [new Map(), new Set()];
      let overlaps = 0;
      for (const { id, call } of holdings(all).sort((a, b) => a.atMs - b.atMs)) {
        if (calls.has(call) && lastCall.get(id) !== call) overlaps++;
        calls.add(call);
        lastCall.set(id, call);
      }
      return [
        [
          'Ready pull requests that the bot merged',
          `${merged(ready)} of ${ready.length}`,
          'all',
          ready.length > 0 && merged(ready) === ready.length,
        ],
        [
          'Other pull requests that it merged',
          `${merged(others)} of ${others.length}`,
          '0',
          merged(others) === 0,
        ],
        ...writes(),
        ['Calls and wishes came to an end', hasSettled ? 'yes' : 'no', 'yes', hasSettled],
        [
          'Two valid leases on one pull request',
          `${overlaps} in ${calls.size} calls`,
          '0',
          overlaps === 0 && calls.size >= ready.length,
        ],
      ];
    },
  };
}
