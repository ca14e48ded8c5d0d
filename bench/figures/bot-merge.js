import { setTimeout as sleep } from 'node:timers/promises';
import {
  checkRunBody,
  eventEnvelope,
  pullRequestBody,
  reviewBody,
} from '../../dist/dev/github/bodies.js';
import { timestamp } from '../../dist/dev/github/state.js';
import autoMerge from '../../examples/auto-merge.js';
import { startGitHubApp } from '../github-app.js';
import { runBot } from '../named-bot.js';
import { countRequests } from '../requests.js';
import { SECRET, until } from '../rig.js';
import { startPeer } from './throughput.js';

const CHECKS = [...Array.from({ length: 18 }, (_, n) => `shard ${n}`), 'lint', 'test'];
/** Long enough for each event to get a call of its own, so that folding flatters nothing. */
const GAP_MS = 100;

/** Lives out one pull request, up to its merge. */
async function liveOut(github, repository, hook) {
  const emit = (event, action, subject) =>
    github
      .emit(event, { action, ...subject, ...eventEnvelope(repository) }, { hook })
      .then(() => sleep(GAP_MS));
  const pull = github.addPullRequest(repository);
  const emitCheck = (action, run) =>
    emit('check_run', action, {
      check_run: { ...checkRunBody(run), pull_requests: [{ number: pull.number }] },
    });

  await emit('pull_request', 'opened', { pull_request: pullRequestBody(pull) });
  const runs = CHECKS.map((name) => github.addCheckRun(pull, { name }));
  for (const run of runs) await emitCheck('created', run);
  for (const author of ['ann', 'bob'])
    await emit('pull_request_review', 'submitted', {
      review: reviewBody(github.addReview(pull, { author })),
      pull_request: pullRequestBody(pull),
    });
  for (const run of runs)
    await emitCheck(
      'completed',
      Object.assign(run, { status: 'completed', conclusion: 'success', completed_at: timestamp() }),
    );
  await until('the merge', () => pull.merged_at !== null);
}

/** Counts the requests about its repository, which leaves out those for tokens. No cache is warm. */
async function countCalls(rig, github, fullName, url) {
  const rulesets = { main: { checks: CHECKS.map((context) => ({ context })) } };
  const repository = github.addRepository(fullName, { rulesets });
  const hook = github.addHook({ repository, url, secret: SECRET });
  await countRequests(rig, github, fullName, () => liveOut(github, repository, hook));
  return github.requests.filter(({ path }) => path.startsWith(`/repos/${fullName}/`)).length;
}

export default async function botMerge(rig) {
  const { github, env } = await startGitHubApp();
  const server = await rig.start('serve', { env });
  const stop = await runBot(server, 'auto-merge', {}, autoMerge, {
    permissions: { contents: 'write' },
  });
  const ours = await countCalls(rig, github, 'acme/ours', server.webhookUrl);
  const theirs = await countCalls(
    rig,
    github,
    'acme/peer',
    await startPeer(rig, 'probot-merge', env),
  );
  await stop();
  await github.close();
  return [
    [
      'GitHub calls for a merge, with 20 checks and 2 reviews',
      `${ours}, and the peer ${theirs}`,
      'at most 10',
      ours <= 10,
    ],
  ];
}
