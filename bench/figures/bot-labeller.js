// The same events go to Hookwarden's labeller and to Probot's, each after a pull request that warms it up.
// Each push changes the comment and adds a label, and the second also takes one off. The webhooks of the writes come back.
import {
  checkRunBody,
  commentBody,
  eventEnvelope,
  issueBody,
  pullRequestBody,
  reviewBody,
} from '../../dist/dev/github/bodies.js';
import { timestamp } from '../../dist/dev/github/state.js';
import { emitPullRequest, makeLongKnown, startGitHubApp } from '../github-app.js';
import { CONTENTS, filesIn, isLabelled, push, runLabeller } from '../labeller.js';
import { countRequests, QUICK_SYNC } from '../requests.js';
import { SECRET, until } from '../rig.js';
import { startPeer } from './throughput.js';

async function emitOtherEvents(github, pull) {
  const emit = (event, action, subject) =>
    github.emit(event, { action, ...subject, ...eventEnvelope(pull.repository) });
  Object.assign(pull, { title: 'Another title', updated_at: timestamp() });
  await emitPullRequest(github, 'edited', pull);
  await emit('issue_comment', 'created', {
    comment: commentBody(github.addComment(pull)),
    issue: issueBody(pull),
  });
  const run = github.addCheckRun(pull);
  await emit('check_run', 'created', { check_run: checkRunBody(run) });
  Object.assign(run, { status: 'completed', conclusion: 'success', completed_at: timestamp() });
  await emit('check_run', 'completed', { check_run: checkRunBody(run) });
}

async function emitApproval(github, pull) {
  await github.emit('pull_request_review', {
    action: 'submitted',
    review: reviewBody(github.addReview(pull, { author: 'ann' })),
    pull_request: pullRequestBody(pull),
    ...eventEnvelope(pull.repository),
  });
}

async function measure(rig, github, fullName, url) {
  const repository = github.addRepository(fullName, { contents: CONTENTS });
  github.addHook({ repository, url, secret: SECRET });
  const count = (title, work) => countRequests(rig, github, `${fullName}, ${title}`, work);
  const label = (title, action, pull) =>
    count(title, async () => {
      await emitPullRequest(github, action, pull);
      await until('the labels and the comment', () => isLabelled(pull));
    });
  const open = () => github.addPullRequest(repository, { files: filesIn('api') });

  await label('warm-up', 'opened', open());
  const firstDay = await label('opened on the first day', 'opened', open());
  await makeLongKnown(rig.db, repository);
  const pull = open();
  return {
    firstDay,
    opened: await label('opened', 'opened', pull),
    pushed: await label('pushed', 'synchronize', push(pull, filesIn('api', 'docs'))),
    swapped: await label('pushed again', 'synchronize', push(pull, filesIn('web', 'docs', 'docs'))),
    others: await count('other events', () => emitOtherEvents(github, pull)),
    approved: await count('approved', () => emitApproval(github, pull)),
  };
}

export default async function botLabeller(rig) {
  const { github, env } = await startGitHubApp();
  const server = await rig.start('serve', { env, settings: QUICK_SYNC });
  const stop = await runLabeller(server, ['acme/ours']);
  const ours = await measure(rig, github, 'acme/ours', server.webhookUrl);
  const peerUrl = await startPeer(rig, 'probot-labeller', env);
  const theirs = await measure(rig, github, 'acme/peer', peerUrl);
  await stop();
  await github.close();
  const row = (title, key, most) => [
    `A labeller's GitHub requests for ${title}`,
    `${ours[key]}, and Probot's ${theirs[key]}`,
    most === undefined ? 'reported' : `at most ${most}`,
    ours[key] <= (most ?? Infinity),
  ];
  return [
    row('a new pull request', 'opened', 6),
    row('a push that adds a label', 'pushed', 5),
    row('a push that swaps a label', 'swapped', 5),
    row('an edit, a comment and a check', 'others', 0),
    row('a review by somebody new', 'approved', 0),
    row("a new pull request, on a repository's first day", 'firstDay'),
  ];
}
