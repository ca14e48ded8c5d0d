import { expect, test } from 'vitest';
import { eventSnapshots } from '../../../../src/core/state/snapshots/event.js';
import { at, repository } from '../../../support/payloads.js';

const FAR = '9999-01-01T00:00:00Z';

test.each([
  ['pull_request', 'pullRequests', (time) => ({ pull_request: { id: 1, updated_at: time } })],
  ['issues', 'issues', (time) => ({ issue: { id: 1, updated_at: time } })],
  ['workflow_run', 'workflowRuns', (time) => ({ workflow_run: { id: 1, updated_at: time } })],
  ['workflow_job', 'runnerJobs', (time) => ({ workflow_job: { id: 1, started_at: time } })],
  ['check_run', 'checkRuns', (time) => ({ check_run: { id: 1, started_at: time } })],
  ['installation', 'installations', (time) => ({ installation: { id: 1, updated_at: time } })],
  ['push', 'repositories', (time) => ({ repository: repository('a/b', { updated_at: time }) })],
  [
    'push',
    'repositories',
    (time) => ({ repository: repository('a/b', { pushed_at: Date.parse(time) / 1000 }) }),
  ],
])('in a %s event, a time far past its receipt counts as its receipt', (event, table, payload) => {
  const read = (time) =>
    eventSnapshots(event, payload(time), new Date(Date.parse(at(10)) + 700))[table];
  expect(read(FAR)).toEqual(read(at(10)));
  expect(read(at(600))).not.toEqual(read(at(10)));
});
