import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadSchedule } from '../../../../src/features/scheduler/schedule-file/load.js';
import { createFolder } from '../../../support/process.js';

const NAMES = [
  'schedule',
  'schedule.prod',
  'schedule.stage',
  'schedule.dev',
  'schedule.qa',
  'other',
];
const FILES = Object.fromEntries(
  NAMES.map((name) => [`${name}.yaml`, `tasks: [{ id: ${name}, command: x, every: day }]`]),
);

it.each([
  [{}, '', 'schedule'],
  [{ APP_ENV: 'Production' }, '', 'schedule.prod'],
  [{ APP_ENV: 'PROD' }, '', 'schedule.prod'],
  [{ HOOKWARDEN_ENV: 'STAGING' }, '', 'schedule.stage'],
  [{ SCHEDULE_ENV: 'development' }, '', 'schedule.dev'],
  [{}, 'APP_ENV=local', 'schedule.dev'],
  [{ APP_ENV: 'QA' }, '', 'schedule.qa'],
  [{ SCHEDULE_ENV: 'constructor', APP_ENV: 'prod' }, '', 'schedule'],
  [{ APP_ENV: 'stage', HOOKWARDEN_ENV: 'prod' }, '', 'schedule.stage'],
  [{ APP_ENV: 'stage' }, 'APP_ENV=prod', 'schedule.stage'],
  [{ APP_ENV: 'stage' }, 'SCHEDULE_ENV=prod', 'schedule.prod'],
  [{ APP_ENV: '', SCHEDULE_FILE: ' ' }, 'SCHEDULE_ENV=\nAPP_ENV=prod', 'schedule.prod'],
  [{ SCHEDULE_FILE: 'other.yaml', APP_ENV: 'prod' }, '', 'other'],
  [{ APP_ENV: 'prod' }, 'SCHEDULE_FILE=./other.yaml', 'other'],
])('with %j in the process and %j in .env, reads %s.yaml', (env, dotenv, name) => {
  const folder = createFolder({ ...FILES, '.env': dotenv });
  expect(loadSchedule(folder, env)).toMatchObject({
    file: join(folder, `${name}.yaml`),
    tasks: [{ id: name }],
  });
});

it("has no tasks without a file, and gives the project's variables alone", () => {
  const folder = createFolder({ '.env': 'A=1\nB=' });
  expect(loadSchedule(folder, { APP_ENV: 'prod' })).toEqual({
    file: null,
    tasks: [],
    jobs: new Map(),
    projectEnv: { A: '1', B: '' },
  });
});

it.each([
  ['\nSCHEDULE_FILE=gone.yaml', /\.env:2: SCHEDULE_FILE names .*gone\.yaml, which does not exist/],
  ['APP_ENV=x/../../other', /\.env:1: APP_ENV must be a name/],
  ['APP_ENV', /\.env:1: expected NAME=value/],
])('refuses %j in .env', (dotenv, message) => {
  expect(() => loadSchedule(createFolder({ ...FILES, '.env': dotenv }), {})).toThrow(message);
});

it('refuses a project folder that is missing or is a file', () => {
  const folder = createFolder(FILES);
  expect(() => loadSchedule(join(folder, 'gone'), {})).toThrow('gone: does not exist');
  expect(() => loadSchedule(join(folder, 'other.yaml'), {})).toThrow('is not a folder');
});

it.each([
  ['broken', (path) => writeFileSync(path, '\n\ttasks: x'), ':2: '],
  ['not text', (path) => writeFileSync(path, Buffer.of(0xc3, 0x28)), ': is not UTF-8'],
  ['huge', (path) => writeFileSync(path, '#'.repeat(64 * 1024 + 1)), ': is over the limit'],
  ['a folder', (path) => mkdirSync(path), ': is a folder'],
  ['a FIFO', (path) => execFileSync('mkfifo', [path]), ': is a pipe'],
  ['a dead link', (path) => symlinkSync('gone', path), ': is a link to something'],
  ['a link to itself', (path) => symlinkSync(path, path), ': cannot be read'],
])("never falls back when the environment's file is %s", (_name, create, words) => {
  const folder = createFolder({ 'schedule.yaml': FILES['schedule.yaml'] });
  const path = join(folder, 'schedule.prod.yaml');
  create(path);
  expect(() => loadSchedule(folder, { APP_ENV: 'prod' })).toThrow(path + words);
});

it('reads a file with a no-break space after a key as it reads a clean one', () => {
  const tasksOf = (space) => {
    const text = `timezone:${space}UTC\ntasks:\n  - { id: a, command: [chmod, 0755], every_minutes: 5 }`;
    return loadSchedule(createFolder({ 'schedule.yaml': text }), {}).tasks;
  };
  expect(tasksOf('\u00a0')).toEqual(tasksOf(' '));
});
