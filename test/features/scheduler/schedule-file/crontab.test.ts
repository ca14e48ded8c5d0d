import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importCrontab } from '../../../../src/features/scheduler/schedule-file/crontab.js';
import { parseSchedule } from '../../../../src/features/scheduler/schedule-file/format.js';
import { createFolder, startCli } from '../../../support/process.js';

function read(text) {
  const { schedule, notes } = importCrontab(text, { hostZone: 'Europe/Oslo', hasUsers: false });
  const { tasks } = parseSchedule(schedule, 'schedule.yaml');
  return { schedule, tasks, notes: notes.map(({ line, message }) => `${line}: ${message}`) };
}

const CRONTAB = `# Every night
  30\t2 * * 1  cd /srv && ./bin/backup.sh --to "a: b" >> log 2>&1 # weekly
CRON_TZ = "Asia/Tokyo"
@daily flock -n /tmp/x.lock /usr/bin/python3 backup.py $(date +\\%F)
`;

test('each line keeps its times, its command and its zone, and gets an id of its own', () => {
  const { tasks, notes, schedule } = read(CRONTAB);
  expect(
    tasks.map(({ id, rule, timezone, command }) => [id, rule.expression, timezone, command]),
  ).toEqual([
    [
      'backup',
      '30 2 * * 1',
      'Europe/Oslo',
      'cd /srv && ./bin/backup.sh --to "a: b" >> log 2>&1 # weekly',
    ],
    [
      'backup-2',
      '@daily',
      'Asia/Tokyo',
      'flock -n /tmp/x.lock /usr/bin/python3 backup.py $(date +%F)',
    ],
  ]);
  expect(schedule).toContain('# Every night');
  expect(notes[0]).toMatch(/^null: .*1 h.*timeout/);
});

test.each([
  ['@reboot ./start', 0, 'systemd unit'],
  ['API_KEY=hunter2', 0, "project's .env"],
  ['MAILTO=""', 0, 'No mail'],
  ['SHELL=/bin/bash', 0, 'bash, -c'],
  ['CRON_TZ=Mars/Base', 0, 'not an IANA'],
  ['0 0 30 2 * ./never', 0, 'can never fire'],
  ['0 0 * * *', 0, 'five time fields and a command'],
  ['no crontab for me', 0, 'five time fields and a command'],
  ['0 0 * * * root ./job', 1, 'It ran as root'],
  ['0 0 * * * date +%F', 1, 'input of the command'],
  ['0 0 * * * echo\u00a0hi', 1, 'no-break space'],
])('%j gives %d tasks, and a note that says %j', (line, count, words) => {
  const { tasks, notes, schedule } = read(`\n${line}`);
  expect(tasks).toHaveLength(count);
  expect(notes[0]).toMatch(/^2: /);
  expect(notes[0]).toContain(words);
  expect(schedule + notes.join()).not.toContain('hunter2');
});

test('the text after a % is the input, as in cron', () => {
  const [{ command }] = read(`@hourly cat # note%it's 5\\%%%end%`).tasks;
  expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe("it's 5%\n\nend\n");
});

test('any command comes through as it was typed', () => {
  const unit = fc.constantFrom(...'ab \t\'"\\#:,[]{}!&*|>$`é“\u00a0\u202e\x1b😀');
  fc.assert(
    fc.property(fc.string({ unit }), (middle) => {
      expect(read(`* * * * * x${middle}x`).tasks[0].command).toBe(`x${middle}x`);
    }),
    { seed: 20, numRuns: 200 },
  );
});

test('the command reads a file as Windows saves it, takes the zone from the host, and exits 0', async () => {
  const saved = Buffer.from(`\ufeff${CRONTAB}@reboot x\n`.replaceAll('\n', '\r\n'), 'utf16le');
  const options = { cwd: createFolder({ tab: saved }), env: { TZ: 'Europe/Oslo' } };
  expect(await startCli(['schedule', 'import', 'tab'], options).ended).toMatchObject({
    code: 0,
    stdout: read(`${CRONTAB}@reboot x`).schedule,
    stderr: expect.stringMatching(/^tab:5: @reboot/),
  });
});

test('a % after two backslashes ends the command too', () => {
  const [{ command }] = read(String.raw`@hourly cat # \\%input`).tasks;
  expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe('input\n');
});
