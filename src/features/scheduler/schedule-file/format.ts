import { z } from 'zod';
import { CronError, parseCron } from '../../../core/time/rules/cron.js';
import { timeZoneName } from '../../../core/time/rules/time-zone.js';
import { duration } from '../../../platform/settings/fields.js';
import { parsePingUrl } from '../../../platform/settings/variables.js';
import { keepAsTyped } from '../../../platform/settings/yaml-as-typed.js';
import { parseYamlFile } from '../../../platform/settings/yaml-file.js';
import type { Command, Rule, Task } from '../rules/task.js';

export interface JobHandler {
  command: Command;
  timeoutMs: number;
}

const MAX_EVERY_MINUTES = 1_000_000;

/** A string that `read` parses. If `read` returns undefined, the string is refused with `message`. */
function readWith<Value>(read: (text: string) => Value | undefined, message: string) {
  return z.string(message).transform((text, context) => {
    const value = read(text.trim());
    if (value !== undefined) return value;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });
}

const required = (message: string) => ({
  error: ({ input }: { input: unknown }) => (input === undefined ? 'is missing' : message),
});

const NAME_RULE =
  'must be 1 to 100 ASCII letters, digits, "-", "_", "." or ":", and start with a letter or a digit';
const name = z.string(required(NAME_RULE)).regex(/^[A-Za-z0-9][\w.:-]{0,99}$/, NAME_RULE);

const command = z
  .union(
    [z.string(), z.array(z.string())],
    required('must be a shell line or a list of words. Put quotes around one with ": ", [ or {'),
  )
  .refine((value) => [value].flat()[0]?.trim(), 'must not be empty')
  .refine((value) => !String(value).includes('\0'), 'must not hold a NUL character');

const timeout = duration('1h');

const everyMinutes = readWith((text): Rule | undefined => {
  const minutes = /^\d+(\.0+)?$/.test(text) ? Number(text) : 0;
  return minutes >= 1 && minutes <= MAX_EVERY_MINUTES
    ? { kind: 'every_minutes', minutes }
    : undefined;
}, `must be a whole number from 1 to ${MAX_EVERY_MINUTES}`);

const every = readWith((text): Rule | undefined => {
  const unit = (['minute', 'hour', 'day'] as const).find((word) => word === text.toLowerCase());
  return unit && { kind: 'every', unit };
}, 'must be minute, hour or day. For other periods, use every_minutes');

const dailyAt = readWith((text): Rule | undefined => {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text);
  return match ? { kind: 'daily_at', hour: Number(match[1]), minute: Number(match[2]) } : undefined;
}, 'must be one time of day as HH:MM, from 00:00 to 23:59');

const cron = z
  .string("must be five fields in quotes, such as '30 2 * * 1'")
  .transform((text, context): Rule => {
    const expression = text.trim().replace(/\s+/g, ' ');
    try {
      parseCron(expression);
    } catch (error) {
      if (!(error instanceof CronError)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
    }
    return { kind: 'cron', expression };
  });

const task = z
  .strictObject({
    id: name,
    command,
    every_minutes: everyMinutes.optional(),
    every: every.optional(),
    daily_at: dailyAt.optional(),
    cron: cron.optional(),
    timezone: timeZoneName.optional(),
    timeout,
    healthcheck: readWith(parsePingUrl, "must be a check's UUID or its ping URL").optional(),
  })
  .transform((typed, context): Omit<Task, 'timezone'> & { timezone: string | undefined } => {
    const rules = [typed.every_minutes, typed.every, typed.daily_at, typed.cron].filter(
      (rule) => !!rule,
    );
    const [rule, another] = rules;
    if (rule && !another) {
      const { id, command, timezone, timeout: timeoutMs, healthcheck = null } = typed;
      return { id, command, timeoutMs, healthcheck, rule, timezone };
    }
    const message = rule
      ? `has ${rules.map(({ kind }) => kind).join(' and ')}. Keep exactly one rule`
      : 'has no rule. Add one of every_minutes, every, daily_at or cron';
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });

const tasks = z.array(task, 'must be a list, with "- " before each task').superRefine(
  (list, context) => {
    const seen = new Set<string>();
    for (const [index, { id }] of list.entries()) {
      const message = `repeats "${id}". Give each task an id of its own`;
      if (seen.has(id)) context.addIssue({ code: 'custom', path: [index, 'id'], message });
      seen.add(id);
    }
  },
  { when: ({ issues }) => issues.length === 0 },
);

const job = z
  .preprocess(
    (entry) => (typeof entry === 'string' || Array.isArray(entry) ? { command: entry } : entry),
    z.strictObject({ command, timeout }),
  )
  .transform(({ command, timeout }): JobHandler => ({ command, timeoutMs: timeout }));

const jobs = z.record(name, job, {
  error: ({ code }) => (code === 'invalid_key' ? NAME_RULE : 'must be `type: command` lines'),
});

const schema = z.strictObject({
  timezone: timeZoneName.default('UTC'),
  tasks: tasks.default([]),
  jobs: jobs.default({}),
});

/** Throws a UsageError that gives each problem with its file and line. */
export function parseSchedule(
  text: string,
  file: string,
): { tasks: Task[]; jobs: Map<string, JobHandler> } {
  const parsed = parseYamlFile(keepAsTyped(text, file), file, schema);
  return {
    tasks: parsed.tasks.map((task) => ({ ...task, timezone: task.timezone ?? parsed.timezone })),
    jobs: new Map(Object.entries(parsed.jobs)),
  };
}
