import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseSchedule } from '../../../../src/features/scheduler/schedule-file/format.js';
import { SCHEDULE_TEMPLATES } from '../../../../src/features/scheduler/schedule-file/templates.js';
import { createFolder, startProgram } from '../../../support/process.js';

const tasksOf = (name) => parseSchedule(SCHEDULE_TEMPLATES[name], name).tasks;
const pushData = tasksOf('schedule.prod.yaml')[0]?.command;

/** A repository with no commit, no upstream and no identity, and a bare remote. */
async function createProject() {
  const root = createFolder();
  const cwd = join(root, 'project');
  mkdirSync(join(cwd, 'data'), { recursive: true });
  const sh = (line) =>
    startProgram('sh', ['-c', line], { cwd, env: { HOME: root, GIT_CONFIG_NOSYSTEM: '1' } }).ended;
  await sh(
    'git init -b main . && git init --bare -b main ../remote && git remote add origin ../remote',
  );
  return {
    cwd,
    remote: join(root, 'remote'),
    sh,
    write: (name) => writeFileSync(join(cwd, name), name),
    run: async () => (await sh(pushData)).code,
    pushed: async () => (await sh('git -C ../remote log --format= --name-status')).stdout,
  };
}

it('gives stage and prod one hourly task, and the base file none', () => {
  expect(tasksOf('schedule.yaml')).toEqual([]);
  expect(tasksOf('schedule.prod.yaml')).toMatchObject([{ rule: { kind: 'every', unit: 'hour' } }]);
  expect(tasksOf('schedule.stage.yaml')).toEqual(tasksOf('schedule.prod.yaml'));
});

it('has examples that work once their # is removed', () => {
  const text = SCHEDULE_TEMPLATES['schedule.yaml'].replace(/^ {2}# /gm, '  ');
  const { tasks, jobs } = parseSchedule(text, 'schedule.yaml');
  expect([tasks.length, jobs.size]).toEqual([3, 2]);
});

it('succeeds with no data folder, even outside a repository', async () => {
  const { ended } = startProgram('sh', ['-c', pushData], { cwd: createFolder() });
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});

it('pushes what changed in data, and leaves other staged files alone', async () => {
  const { cwd, sh, write, run, pushed } = await createProject();
  write('staged');
  await sh('git add staged');
  expect([await run(), await pushed()]).toEqual([0, '']);

  write('data/a');
  expect([await run(), await run(), await pushed()]).toEqual([0, 0, 'A\tdata/a\n']);

  rmSync(join(cwd, 'data/a'));
  expect([await run(), await pushed()]).toEqual([0, 'D\tdata/a\nA\tdata/a\n']);
  expect((await sh('git status --short')).stdout).toBe('A  staged\n');
});

it('fails when the push fails, and pushes that commit the next time', async () => {
  const { remote, write, run, pushed } = await createProject();
  write('data/a');
  renameSync(remote, `${remote}-away`);
  expect(await run()).not.toBe(0);
  renameSync(`${remote}-away`, remote);
  expect([await run(), await pushed()]).toEqual([0, 'A\tdata/a\n']);
});

it("keeps the user's ssh command, and forbids it and git to prompt", async () => {
  const { cwd, sh, write } = await createProject();
  write('data/a');
  writeFileSync(join(cwd, 'ssh'), 'echo "prompt=$GIT_TERMINAL_PROMPT $*" >&2; exit 1');
  await sh('git config core.sshCommand "sh ./ssh" && git remote set-url origin localhost:remote');
  expect((await sh(pushData)).stderr).toContain('prompt=0 -o BatchMode=yes');
});
