import { expect, test } from 'vitest';
import { installationSnapshot } from '../../../../src/core/state/snapshots/installation.js';
import { issueSnapshot } from '../../../../src/core/state/snapshots/issue.js';
import { pullRequestSnapshot } from '../../../../src/core/state/snapshots/pull-request.js';
import { repositorySnapshot } from '../../../../src/core/state/snapshots/repository.js';
import { runnerJobSnapshot } from '../../../../src/core/state/snapshots/runner-job.js';
import { workflowRunSnapshot } from '../../../../src/core/state/snapshots/workflow-run.js';
import { at, repository } from '../../../support/payloads.js';

const subject = (fields) => ({ id: 1, updated_at: at(0), ...fields });
const origin = { repositoryId: '100', installationId: null, receivedAt: new Date(at(9)) };

const pull = (action, fields = {}) => pullRequestSnapshot(subject(fields), '100', action);
const issue = (action, fields = {}) => issueSnapshot(subject(fields), '100', action);
const run = (status, fields = {}) => workflowRunSnapshot(subject({ status, ...fields }), '100');
const job = (status, fields = {}) => runnerJobSnapshot({ id: 1, status, ...fields }, origin);
const repo = (action, fields = {}) => repositorySnapshot(repository('acme/api', fields), action);
const installation = (action, fields = {}) => installationSnapshot(subject(fields), action);

const later = { updated_at: at(1) };

// Each list goes from the least version to the greatest.
test.each(
  Object.entries({
    'pull requests go by time, then merged, closed, a new head and more labels': [
      pull('closed', { updated_at: null }),
      pull('opened'),
      pull('labeled', { labels: ['a'] }),
      pull('labeled', { labels: ['a', 'b'] }),
      pull('synchronize'),
      pull('closed', { state: 'closed' }),
      pull('closed', { state: 'closed', merged: true }),
      pull('reopened', later),
    ],
    "issues go by time, then removal, their own events over a comment's, and closed": [
      issue('opened'),
      issue(null, { state: 'closed' }),
      issue('reopened'),
      issue('closed', { state: 'closed' }),
      issue('deleted'),
      issue(null, later),
    ],
    'runs go by attempt, then completed, time and status': [
      run('invented'),
      run('requested'),
      run('queued'),
      run('in_progress'),
      run('waiting', later),
      run('completed'),
      run('queued', { run_attempt: 2 }),
      run('queued', { run_attempt: 10 }),
    ],
    'jobs go by progress, then start time, and queued over waiting': [
      job('waiting', { started_at: at(0) }),
      job('queued', { started_at: at(0) }),
      job('waiting', { started_at: at(5) }),
      job('in_progress', { started_at: at(0) }),
      job('completed'),
      job('completed', { conclusion: 'success' }),
    ],
    'repositories go by time, then deletion, a rename, their own events and the last push': [
      repo(null, { updated_at: undefined }),
      repo(null),
      repo(null, { pushed_at: 1767225605 }),
      repo('privatized'),
      repo('renamed'),
      repo('deleted'),
      repo(null, later),
    ],
    'installations go by deletion, then time and action': [
      installation(null, { updated_at: undefined }),
      installation('created'),
      installation('suspend'),
      installation('unsuspend'),
      installation('suspend', later),
      installation('deleted'),
    ],
  }),
)('%s', (_name, snapshots) => {
  // Without the digest, which could put a pair in the right order by luck.
  const ranks = snapshots.map(({ version }) => version.replace(/\w+$/, ''));
  expect(ranks).toEqual([...new Set(ranks)].sort());
});

test('snapshots have the same version only if they have the same columns', () => {
  const version = (title) => pull('edited', { title }).version;
  expect(version('a')).toBe(version('a'));
  expect(version('a')).not.toBe(version('b'));
});

test.each([
  ['queued', 'queued', 'queued'],
  ['queued', 'pending', 'waiting'],
  ['queued', 'waiting', 'waiting'],
  ['waiting', 'queued', 'waiting'],
  ['in_progress', 'queued', 'running'],
  ['in_progress', 'completed', 'completed'],
  ['completed', undefined, 'completed'],
])('a job with the action %s and the status %s is %s', (action, status, expected) => {
  expect(runnerJobSnapshot({ id: 1, status }, origin, action)).toMatchObject({
    status: expected,
    github_status: status ?? null,
  });
});

test('a job is enqueued when it was created, or else when it started, or else on receipt', () => {
  const jobs = [{ created_at: at(1), started_at: at(2) }, { started_at: at(2) }, {}];
  expect(jobs.map((times) => new Date(job('queued', times).enqueued_at))).toEqual(
    [1, 2, 9].map((seconds) => new Date(at(seconds))),
  );
});
