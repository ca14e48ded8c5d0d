import { setTimeout as sleep } from 'node:timers/promises';
import {
  checkRunBody,
  eventEnvelope,
  pullRequestBody,
  reviewBody,
} from '../../dist/dev/github/bodies.js';
import { startSimulatedGitHub } from '../../dist/dev/github/simulated-github.js';
import { timestamp } from '../../dist/dev/github/state.js';
import { autoMerge } from '../../examples/auto-merge.js';
import { runBot } from '../named-bot.js';
import { SECRET, until } from '../rig.js';
import { startPeer } from './throughput.js';

const CHECKS = [...Array.from({ length: 18 }, (_, n) => `shard ${n}`), 'lint', 'test'];
/** Long enough for each event to get a call of its own, so that folding flatters nothing. */
const GAP_MS = 100;

/** Lives out one pull request, and counts the requests about its repository until a while after the merge. */
async function countCalls(github, fullName, url) {
  const repository = github.addRepository(fullName);
  const hook = github.addHook({ repository, url, secret: SECRET });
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
  await emit('pull_request', 'closed', { pull_request: pullRequestBody(pull) });
  await sleep(20 * GAP_MS);
  return github.requests.filter(({ path }) => path.startsWith(`/repos/${fullName}/`)).length;
}

export default async function botMerge(rig) {
  const github = await startSimulatedGitHub({ tokens: ['t'] });
  const env = { GITHUB_API_URL: github.url, GITHUB_TOKEN: 't' };
  const server = await rig.start('serve', { env });
  const stop = await runBot(server, 'auto-merge', { githubToken: 't' }, autoMerge);
  const ours = await countCalls(github, 'acme/ours', server.webhookUrl);
  const theirs = await countCalls(github, 'acme/peer', await startPeer(rig, 'probot-merge', env));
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
