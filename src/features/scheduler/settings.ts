import { hostname } from 'node:os';
import { z } from 'zod';
import { age, count, duration, loopFields, section } from '../../platform/settings/fields.js';

const HOST_RULE = 'must be 1 to 100 ASCII letters, digits, "-", "_" or "."';
const loop = loopFields('1m');

export const schedulerSettings = section({
  ...loop,
  sleepBetweenCycles: loop.sleepBetweenCycles.describe('A tick comes at each multiple of this.'),
  host: z
    .string(HOST_RULE)
    .regex(/^[\w.-]{1,100}$/, HOST_RULE)
    .optional()
    .describe("This host's name in the registry. The default is the system's."),
  maxConcurrency: count(5, { max: 1000 }).describe('How many commands run at once on a host.'),
  executorLease: duration('10s', { minMs: 500 }).describe(
    'How long a killed executor keeps its host from the other processes.',
  ),
  executorWait: duration('30s').describe('A run that no executor takes in this time is dropped.'),
  killAfter: duration('10s').describe('From SIGTERM to SIGKILL, at a timeout or a cancellation.'),
  outputKiB: count(16, { max: 1024 }).describe("How much of the end of a run's output is kept."),
  runRetention: age('56d').describe('How long the records of commands are kept.'),
  jobs: section({
    perTick: count(10, { max: 1000 }).describe("How many of a project's jobs one run takes."),
    attempts: count(5, { max: 100 }).describe('How often a job is tried before it has failed.'),
    retryDelay: duration('60s', { minMs: 0 }).describe(
      'A failed job waits this long, times its attempts so far.',
    ),
    retention: age('30d').describe('How long done jobs are kept.'),
  }),
});

export type SchedulerSettings = z.infer<typeof schedulerSettings>;

export const hostOf = ({ host }: SchedulerSettings) => host ?? hostname();

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    scheduler: SchedulerSettings;
  }
}
