import { expect, test } from 'vitest';
import workInProgress from '../../../../examples/work-in-progress.js';
import { deleteSucceededRuns } from '../../../../src/core/state/tables/deleted-runs.js';
import { checkRunBody, jobBody, runBody } from '../../../../src/dev/github/bodies.js';
import { botsFeature } from '../../../../src/features/bots/index.js';
import { botNeeds, checkBots } from '../../../../src/features/bots/registry/doctor.js';
import { openWritingBots } from '../../../support/writing-bots.js';

async function openRuns(on = 'workflow_run') {
  const bots = await openWritingBots({ options: { on } });
  const { github, repository, pull, send, later } = bots;
  const head_repository = github.addRepository('eve/api');
  const run = github.addRun(repository, {
    name: 'Deploy by @eve',
    head_sha: pull.head.sha,
    head_repository,
  });
  const move = (status, more = {}) =>
    send('workflow_run', repository, {
      action: status,
      workflow: { id: 1, name: 'CI' },
      workflow_run: runBody(Object.assign(run, { status, updated_at: later(), ...more })),
    });
  const announceJob = (job) =>
    send('workflow_job', repository, { action: job.status, workflow_job: jobBody(job) });
  return { ...bots, workflowRun: run, move, announceJob };
}

test('a run wakes its bot at each status and attempt, with its jobs and the pull request from a fork', async () => {
  const { github, workflowRun, move, announceJob, drain, addBot, sdk, why, requests } =
    await openRuns();
  await move('queued');
  await addBot('new', {}, { on: 'workflow_run' });
  expect(await drain('new')).toMatchObject([
    {
      kind: 'workflow_run',
      run: { workflowName: 'CI', name: 'Deploy by @eve' },
      pullRequests: [{ number: 1 }],
    },
  ]);
  await move('completed', { conclusion: 'failure' });
  expect(await drain()).toMatchObject([
    { complete: false, events: [{ action: 'queued' }, { action: 'completed' }] },
  ]);
  await announceJob(github.addJob(workflowRun, { conclusion: 'failure' }));
  expect(await drain()).toMatchObject([
    { complete: true, jobs: [{ name: 'build', conclusion: 'failure' }] },
  ]);
  await announceJob(github.addJob(workflowRun, { conclusion: 'success' }));
  expect(await drain()).toEqual([]);
  await move('in_progress', { run_attempt: 2, conclusion: null });
  expect(await drain()).toMatchObject([{ run: { runAttempt: 2 }, jobs: [] }]);
  expect((await sdk.workflowRuns.list({ workflowName: 'ci' })).items).toHaveLength(1);
  expect([await why(`acme/api/actions/runs/${workflowRun.id}`), requests()]).toEqual([
    expect.stringContaining('bot handled it'),
    [],
  ]);
});

test("a run whose jobs' events never come is asked about", async () => {
  const { github, workflowRun, move, drain, lookUp } = await openRuns();
  github.addJob(workflowRun, { conclusion: 'failure' });
  await move('completed', { conclusion: 'failure' });
  await drain();
  await lookUp();
  expect(await drain()).toMatchObject([{ complete: true, jobs: [{ status: 'completed' }] }]);
});

test('a run that succeeded is deleted only once the bots have seen it, and its attempt stays', async () => {
  const { github, workflowRun, move, announceJob, drain, db, rows } = await openRuns();
  await announceJob(github.addJob(workflowRun, { conclusion: 'success' }));
  await move('completed', { conclusion: 'success' });
  const clean = () => deleteSucceededRuns(db, 10, [botsFeature.keepsRun]);
  expect([await clean(), (await drain()).length, await clean()]).toEqual([0, 1, 1]);
  expect(await rows('github_workflow_run_attempts')).toMatchObject([
    { conclusion: 'success', workflow_id: '1' },
  ]);
});

test("a pull request has its head's runs, and is woken when one ends", async () => {
  const { move, drain } = await openRuns('pull_request');
  await drain();
  await move('in_progress');
  expect(await drain()).toEqual([]);
  await move('completed', { conclusion: 'success' });
  expect(await drain()).toMatchObject([
    { runs: [{ workflowName: 'CI', conclusion: 'success', runAttempt: 1 }] },
  ]);
});

const GROUP = {
  head_sha: 'c'.repeat(40),
  head_ref: 'refs/heads/gh-readonly-queue/main/pr-1-b',
  base_sha: 'b'.repeat(40),
  base_ref: 'refs/heads/main',
};

test('the work-in-progress example reports on a pull request and on its merge group', async () => {
  const { github, repository, pull, send, run, written, why, addBot, drain } =
    await openWritingBots();
  const seen = [];
  run(
    'bot',
    { on: ['pull_request', 'merge_group'] },
    (context) => (seen.push(context), workInProgress(context)),
  );
  await expect.poll(() => repository.checkRuns).toHaveLength(1);
  await send('merge_group', repository, { action: 'checks_requested', merge_group: GROUP });
  await expect
    .poll(() => repository.checkRuns)
    .toMatchObject(
      [pull.head.sha, GROUP.head_sha].map((head_sha) => ({
        head_sha,
        name: 'WIP',
        conclusion: 'success',
      })),
    );
  await written();
  const test = github.addCheckRun({ repository, head: { sha: GROUP.head_sha } });
  await send('check_run', repository, { action: 'created', check_run: checkRunBody(test) });
  await expect
    .poll(() => seen.map(({ kind }) => kind))
    .toEqual(['pull_request', 'merge_group', 'merge_group']);
  expect(seen[2]).toMatchObject({
    now: expect.any(Date),
    mergeGroup: { baseRef: 'main', repo: 'api' },
    checks: [{ name: 'test' }, { name: 'WIP' }],
  });
  expect(await why('acme/api@ccccccc')).toContain('bot handled it');
  await addBot('new', {}, { on: 'merge_group' });
  expect(await drain('new')).toEqual([]);
});

test('doctor asks only for the kinds in use, and warns of a check that a merge queue would wait for', async () => {
  const { config, db, register, repository, want, services } = await openWritingBots();
  const required = async () =>
    (await botNeeds(config, db)).events
      .filter(({ isOptional }) => !isOptional)
      .map(({ name }) => name);
  const findings = async () =>
    JSON.stringify(await checkBots({ db, login: Promise.resolve({ github: services.github }) }));
  await want({ checks: { WIP: {} } });
  expect([await required(), await findings()]).toEqual([[], '{}']);
  repository.rulesets.main = { mergeQueue: true };
  expect(await findings()).toContain(
    'acme/api has a merge queue, and bot reports WIP only on pull requests',
  );
  await register('bot', { on: ['merge_group'] });
  expect([await required(), await findings()]).toEqual([
    ['merge_group', 'check_run', 'status'],
    '{}',
  ]);
});
