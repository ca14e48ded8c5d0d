import { beforeAll, expect, test } from 'vitest';
import { buildRelease, RELEASES, WORKING_TREE } from '../../scripts/releases.js';
import { changedCopy } from './copies.js';
import { breakingChanges } from './interface/compare.js';
import { shownBy } from './interface/manual.js';
import { readInterface } from './interface/read.js';

// Each release has passed this test against the one before, so the latest stands for them all.
const latest = RELEASES.at(-1);
/** What is changed on purpose since then. CHANGELOG.md tells the user of each. */
const ANNOUNCED = [/^export \.\/testing testHandler\(#2\)\S+ no longer takes (null|any string)$/];

let release;
let promised;
beforeAll(async () => {
  release = buildRelease(latest);
  promised = shownBy(release, await readInterface(release));
});

test(`all that the manual of ${latest.version} shows still holds`, async () => {
  const changes = breakingChanges(promised, await readInterface(WORKING_TREE));
  expect(changes.filter((change) => !ANNOUNCED.some((known) => known.test(change)))).toEqual([]);
  expect(ANNOUNCED.filter((known) => !changes.some((change) => known.test(change)))).toEqual([]);
});

/** Text of the release, what it becomes in a copy, and what the comparison must then say. */
// prettier-ignore
const BREAKING = [
  ['UnreachableError', 'NoAnswerError', 'export UnreachableError is gone'],
  ['DoctorReport', 'Diagnosis', 'type DoctorReport is gone'],
  ['retryAll', 'retryEach', 'type Hookwarden.issues.retryAll is gone'],
  ['adminTimeoutMs?: number', 'adminTimeoutMs?: string', 'export connect(#1).adminTimeoutMs no longer takes number'],
  ['githubToken?: string', 'githubToken: string', 'export connect().then.bots.run(#2).githubToken is now required'],
  ["'demo'", "'tour'", 'command hookwarden demo is gone'],
  ['logs [project] [task]', 'logs <project> [task]', 'argument hookwarden schedule logs #1 is now required'],
  ['--job-id', '--job', 'flag hookwarden schedule logs --job-id is gone'],
  ['giveUpAfter', 'abandonAfter', 'setting .workers.forwarder.giveUpAfter is gone'],
  ["closeMargin: duration('5s'", "closeMargin: duration('6s'", 'setting .queues.closeMargin defaults to "6s", and not "5s"'],
  ['RELAY_SOCKET', 'RELAY_PATH', 'variable RELAY_SOCKET is gone'],
  ['SCHEDULE_FILE', 'SCHEDULE_PATH', 'variable SCHEDULE_FILE is gone'],
  ['https://healthchecks.io', 'http://127.0.0.1', 'variable HEALTHCHECKSIO_API_URL defaults to "http://127.0.0.1", and not "https://healthchecks.io"'],
  ['/re-request', '/again', 'route POST /api/v1/pull-requests/{}/re-request is gone'],
  ['claimToken', 'leaseToken', 'route POST /api/v1/pull-requests/{}/finish body.leaseToken is now required'],
  ['eventsCut: z.boolean()', 'eventsCut: z.string()', 'route POST /api/v1/bots/{}/claim 200.items[].eventsCut now gives string'],
  ['runNow', 'runSoon', 'signal worker:service runNow is gone'],
  ['hookwarden_queue_depth', 'hookwarden_queue_length', 'metric hookwarden_queue_depth is gone'],
  ['{ quota: quota.name }', '{ name: quota.name }', 'label hookwarden_github_quota_limit quota is gone'],
  ['github_commit_statuses', 'github_statuses', 'table github_commit_statuses is gone'],
  ['  title text', '  title varchar', 'column github_pull_requests.title now gives varchar'],
];

/** An activity, a signal between workflows, a workflow, a table and a column that the manual does not show. */
const INTERNAL = [
  'advanceBackfill',
  'keepRunning',
  'checkWorkers',
  'github_delivery_notes',
  'waits_because',
];

test('the comparison notices each kind of change in a copy of the release, and no internal one', async () => {
  const copy = changedCopy(release, [...BREAKING, ...INTERNAL.map((name) => [name, `${name}_2`])]);
  const changes = breakingChanges(promised, await readInterface(copy));
  const unnoticed = BREAKING.map(([, , change]) => change).filter((one) => !changes.includes(one));
  expect(unnoticed).toEqual([]);
  expect(changes.filter((change) => INTERNAL.some((name) => change.includes(name)))).toEqual([]);
});
