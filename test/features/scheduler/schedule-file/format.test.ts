import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseSchedule } from '../../../../src/features/scheduler/schedule-file/format.js';
import { UsageError } from '../../../../src/platform/errors.js';

const UUID = '0b5c1f0e-7c0a-4d6e-9a55-3f1d2c4b5a69';
const SAMPLE = `tasks:
  - { id: uptime-poll, command: ./bin/poll, every_minutes: 2 }
  - { id: sync, command: [git, pull], every: hour, healthcheck: ${UUID} }
  - id: report
    command: npm run report
    daily_at: "02:30"
    timezone: America/New_York
    timeout: 20m
jobs:
  send-mail: ./bin/send-mail
  resize: { command: [resize, 640], timeout: 5m }
`;
const parse = (text) => parseSchedule(text, 's.yaml');
const withTask = (fields) => `tasks:\n  - { ${fields} }`;

it('reads tasks in file order, and jobs, with their defaults', () => {
  const { tasks, jobs } = parse(SAMPLE);
  expect(tasks).toMatchObject([
    {
      id: 'uptime-poll',
      rule: { minutes: 2 },
      timezone: 'UTC',
      timeoutMs: 3_600_000,
      healthcheck: null,
    },
    {
      command: ['git', 'pull'],
      rule: { unit: 'hour' },
      healthcheck: `https://hc-ping.com/${UUID}`,
    },
    { rule: { hour: 2, minute: 30 }, timezone: 'America/New_York', timeoutMs: 1_200_000 },
  ]);
  expect([...jobs]).toEqual([
    ['send-mail', { command: './bin/send-mail', timeoutMs: 3_600_000 }],
    ['resize', { command: ['resize', '640'], timeoutMs: 300_000 }],
  ]);
});

it.each(['', '# nothing', 'tasks:\njobs:', 'tasks: []', 'tasks: null'])(
  'finds no task in %j',
  (text) => expect(parse(text)).toEqual({ tasks: [], jobs: new Map() }),
);

it.each([
  ['daily_at: 2:30, command: x', { rule: { hour: 2, minute: 30 } }],
  ['daily_at: "2:30", command: x', { rule: { hour: 2, minute: 30 } }],
  ['daily_at: 23:59, command: x', { rule: { hour: 23, minute: 59 } }],
  ['every: day, command: true', { command: 'true' }],
  ['every: day, command: [sleep, 5]', { command: ['sleep', '5'] }],
  [
    'every: day, command: [x, 0755, 1.10, no, ~, 2026-01-01, ""]',
    { command: ['x', '0755', '1.10', 'no', '~', '2026-01-01', ''] },
  ],
  ['every: Day, command: x, timezone: Asia/Kolkata', { rule: { unit: 'day' } }],
])('reads %j as typed, in YAML 1.2 and 1.1', (fields, expected) => {
  for (const directive of ['', '%YAML 1.1\n---\n']) {
    const [task] = parse(directive + withTask(`id: 007, ${fields}`)).tasks;
    expect(task).toMatchObject({ id: '007', ...expected });
  }
});

it('lets tasks share fields through an anchor', () => {
  const { tasks } = parse('tasks:\n- &a { id: a, command: true, every: day }\n- { <<: *a, id: b }');
  expect(tasks[1]).toEqual({ ...tasks[0], id: 'b' });
});

it.each([
  ['', 'has no rule'],
  ['every: day, daily_at: 2:30', 'has every and daily_at. Keep exactly one rule'],
  ['every: week', 'must be minute, hour or day'],
  ...['0', '-1', '1.5', '5m', 'true', '1000001'].map((n) => [
    `every_minutes: ${n}`,
    'whole number',
  ]),
  ...['24:00', '2:60', '2:3', '150', '2.30', '2:30pm'].map((t) => [
    `daily_at: ${t}`,
    '00:00 to 23:59',
  ]),
  ['dailyAt: 2:30', 'Did you mean "daily_at"?'],
  ['every: day, timezone: America/NewYork', 'such as America/New_York.'],
  ['every: day, timezone: Berlin', 'such as Europe/Berlin.'],
  ['every: day, timezone: Eastern', 'such as US/Eastern.'],
  ['every: day, timezone: Kolkata', 'such as Asia/Kolkata.'],
  ...['BST', '+02:00', 'local', 'UTC+2'].map((z) => [`every: day, timezone: ${z}`, 'not an IANA']),
  ['every: day, timeout: 20', 'a duration with a unit'],
  ['every: day, healthcheck: nightly', "a check's UUID or its ping URL"],
  ['every:day', 'a space after each colon'],
])('refuses a task with %j', (fields, words) => {
  const read = () => parse(withTask(`id: a, command: x, ${fields}`));
  expect(read).toThrow(/^s\.yaml:2: /);
  expect(read).toThrow(words);
});

it.each([
  [withTask('command: x, every: day'), ':2: tasks[0].id is missing'],
  [withTask('id: a, every: day'), ':2: tasks[0].command is missing'],
  [withTask('id: ../a, command: x, every: day'), ':2: tasks[0].id must be 1 to 100'],
  [withTask('id: a, command: [], every: day'), 'must not be empty'],
  [withTask('id: a, command: " ", every: day'), 'must not be empty'],
  [withTask('id: a, command: "a\\0", every: day'), 'NUL'],
  [withTask('id: a, command: cut -d, -f1, every: day'), 'a command that has a comma'],
  [SAMPLE.replace('id: report', 'id: sync'), ':4: tasks[2].id repeats "sync"'],
  [SAMPLE.replace('npm run report', '! grep -q error log'), ':5: YAML drops a leading "!"'],
  [SAMPLE.replace('npm run report', '“npm run report”'), ':5: this line has curly quotes'],
  [
    SAMPLE.replace('timeout: 5m', 'timeot: 5m'),
    ':11: unknown key "timeot" in jobs.resize. Did you mean "timeout"?',
  ],
  [SAMPLE.replace('send-mail:', 'send mail:'), ':10: jobs["send mail"] must be 1 to 100'],
  ['tasks:\n  a: { command: x }', ':1: tasks must be a list'],
  [SAMPLE.replace('npm run', 'npm\u00a0run'), ':5: this line has a no-break space'],
  ['task: []', 'Did you mean "tasks"?'],
  ['jobs:\n  a: &a [*a]', 's.yaml:'],
  [`jobs: ${'['.repeat(5000)}${']'.repeat(5000)}`, 's.yaml:1: '],
])('refuses broken file %#', (text, words) => expect(() => parse(text)).toThrow(words));

it('reads a damaged file or names a line, and never crashes', () => {
  const piece = fc.oneof(
    fc.constantFrom(
      ...'\n\t "\'{}[],:-#&*!|>?~%\\',
      '- ',
      ': ',
      'null',
      '<<: ',
      '!!set ',
      '!!binary ',
      '&a ',
      '*a',
      '__proto__',
      '\n---\n',
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(12), piece), { maxLength: 4 });
  const property = fc.property(
    fc.constantFrom('', '%YAML 1.1\n---\n'),
    edits,
    (directive, list) => {
      const text = list.reduce(
        (old, [at, cut, put]) => old.slice(0, at) + put + old.slice(at + cut),
        SAMPLE,
      );
      let schedule;
      try {
        schedule = parse(directive + text);
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
        expect((error as Error).message).toMatch(/^s\.yaml:\d+: /);
        return;
      }
      for (const { command, timeoutMs } of [...schedule.tasks, ...schedule.jobs.values()]) {
        expect([command].flat()[0]).toMatch(/\S/);
        expect(timeoutMs).toBeGreaterThan(0);
      }
    },
  );
  fc.assert(property, { seed: 7, numRuns: 400 });
});
