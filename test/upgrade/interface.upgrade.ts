import { beforeAll, expect, test } from 'vitest';
import { buildRelease, RELEASES, WORKING_TREE } from '../../scripts/releases.js';
import { changedCopy } from './copies.js';
import { readInterface } from './interface/read.js';

const released = new Map();
let current;
beforeAll(async () => {
  for (const release of RELEASES) released.set(release, await readInterface(buildRelease(release)));
  current = await readInterface(WORKING_TREE);
});

const gone = (before, after) => [...before].filter((name) => !after.has(name));

test.for(RELEASES)('every public name of $version is still there', (release) => {
  expect(gone(released.get(release), current)).toEqual([]);
});

/** A word of the first release, what it becomes in a copy, and a name that the copy then lacks. */
const RENAMINGS = [
  ['UnreachableError', 'NoAnswerError', 'export UnreachableError'],
  ['DoctorReport', 'Diagnosis', 'type DoctorReport'],
  ['retryAll', 'retryEach', 'type Hookwarden.issues.retryAll'],
  ['adminTimeoutMs', 'adminLimitMs', 'export connect(#1).adminTimeoutMs'],
  ["'demo'", "'tour'", 'command hookwarden demo'],
  ['logs [project] [task]', 'logs [project]', 'argument hookwarden schedule logs #2'],
  ['--job-id', '--job', 'flag hookwarden schedule logs --job-id'],
  ['giveUpAfter', 'abandonAfter', 'setting .workers.forwarder.giveUpAfter'],
  ['RELAY_SOCKET', 'RELAY_PATH', 'variable RELAY_SOCKET'],
  ['SCHEDULE_FILE', 'SCHEDULE_PATH', 'variable SCHEDULE_FILE'],
  ['/re-request', '/again', 'route POST /api/v1/pull-requests/{}/re-request'],
  ["'/login'", "'/enter'", 'route GET /dashboard/login'],
  ['claimToken', 'leaseToken', 'field POST /api/v1/pull-requests/{}/finish body.claimToken'],
  ['claimedAs', 'claimReason', 'field POST /api/v1/pull-requests/claim 200.items[].claimedAs'],
  ['thresholdMs', 'staleAfterMs', 'field status --json .workers[].thresholdMs'],
  ['projectSchedule', 'projectTasks', 'workflow projectSchedule'],
  ["'loopDied'", "'loopEnded'", 'signal supervisor loopDied'],
  ['currentRunId', 'runningId', 'query worker:service status.currentRunId'],
  ['advanceBackfill', 'stepBackfill', 'activity advanceBackfill'],
  ['hookwarden_queue_depth', 'hookwarden_queue_length', 'metric hookwarden_queue_depth'],
  ['{ quota: quota.name }', '{ name: quota.name }', 'label hookwarden_github_quota_limit quota'],
  ['github_delivery_notes', 'github_notes', 'table github_delivery_notes'],
  ['waits_because', 'wait_reason', 'column backfill_tasks.waits_because'],
];

test('the comparison notices a name of each kind that was changed in a copy of a release', async () => {
  const [first] = RELEASES;
  const copy = changedCopy(buildRelease(first), RENAMINGS);
  const missing = gone(released.get(first), await readInterface(copy));
  const unnoticed = RENAMINGS.map(([, , name]) => name).filter((name) => !missing.includes(name));
  expect(unnoticed).toEqual([]);
});
