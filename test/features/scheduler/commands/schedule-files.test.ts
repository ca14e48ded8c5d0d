import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import {
  scheduleInitCommand,
  schedulePreviewCommand,
} from '../../../../src/features/scheduler/commands/schedule.js';
import { createFolder } from '../../../support/process.js';

const FILES = {
  'schedule.yaml':
    'tasks: [{ id: report, command: x, daily_at: 2:30, timezone: America/New_York }]',
};

/** What the command prints, run in this process. */
function run(command, ...args) {
  let printed = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((text) => !!(printed += text));
  try {
    command
      .exitOverride()
      .configureOutput({ writeErr() {} })
      .parse(args, { from: 'user' });
  } finally {
    write.mockRestore();
  }
  return printed;
}
const preview = (...args) => run(schedulePreviewCommand(), ...args);

it('writes the files that are missing, and says which it kept', () => {
  const folder = createFolder(FILES);
  const printed = run(scheduleInitCommand(), folder);
  expect(printed).toContain(`Kept ${join(folder, 'schedule.yaml')}`);
  expect(printed.match(/^Wrote /gm)).toHaveLength(2);
  expect(readFileSync(join(folder, 'schedule.yaml'), 'utf8')).toBe(FILES['schedule.yaml']);
  expect(JSON.parse(run(scheduleInitCommand(), folder, '--json')).written).toEqual([]);
});

it('creates the folder, and refuses a file in its place', () => {
  const folder = createFolder(FILES);
  expect(run(scheduleInitCommand(), join(folder, 'a/b')).match(/^Wrote /gm)).toHaveLength(3);
  expect(() => run(scheduleInitCommand(), join(folder, 'schedule.yaml'))).toThrow('Give a folder');
});

it("previews as JSON, and takes a time without a zone as UTC whatever the host's", () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  onTestFinished(() => void vi.unstubAllEnvs());
  const folder = createFolder(FILES);
  const printed = preview(
    folder,
    '--from',
    '2026-03-07T02:30-05:00',
    '--to',
    '2026-03-09 06:30',
    '--json',
  );
  expect(JSON.parse(printed)).toEqual({
    file: join(folder, 'schedule.yaml'),
    items: [
      { task: 'report', at: '2026-03-08T07:00:00.000Z' },
      { task: 'report', at: '2026-03-09T06:30:00.000Z' },
    ],
  });
});

it("previews a day for people, with the time in each task's zone", () => {
  expect(preview(createFolder(FILES), '--from', '2026-03-08')).toMatch(
    /\n2026-03-08 07:00 {2}2026-03-08 03:00 {2}report {2}daily at 02:30 \(America\/New_York\)\n$/,
  );
});

it('previews a project with no file as having no runs', () => {
  expect(JSON.parse(preview(createFolder(), '--json'))).toEqual({ file: null, items: [] });
});

it.each([
  [['--from', '02:30'], 'Give a time such as'],
  [['--from', '2026-02-30'], 'Give a time such as'],
  [['--to', '03/08/2026'], 'Give a time such as'],
  [['--from', '2026-03-08', '--to', '2026-03-07'], '--to is before --from'],
])('refuses to preview %j', (args, words) => {
  expect(() => preview(createFolder(FILES), ...args)).toThrow(words);
});
