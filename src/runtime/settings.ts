import { z } from 'zod';
import { MINUTE, SECOND } from '../platform/duration.js';
import { gitHubSettings } from '../platform/github/settings.js';
import {
  backoffRange,
  count,
  duration,
  flag,
  repositoryName,
  section,
} from '../platform/settings/fields.js';

/** What `temporal.fewerActions` sets. */
export const FEWER_ACTIONS = {
  heartbeatMs: MINUTE,
  takeoverMs: 90 * SECOND,
  repairSleepMs: 10 * MINUTE,
};

/** The settings that belong to no single feature. */
export const sharedSettings = z.strictObject({
  repositories: z
    .array(repositoryName, 'must be a list, such as [acme/api]')
    .overwrite((names) => [...new Set(names)])
    .default([])
    .describe('Repositories that get workers of their own.'),
  queues: section({
    reconnectDelay: duration('5s').describe('The wait before a failed connect is tried again.'),
    closeMargin: duration('5s').describe(
      'A message that comes this close to the end of a window closes it. At most a tenth of the window.',
    ),
    sweepInterval: duration('2s').describe('How often a consumer looks for rows with no message.'),
  }),
  github: gitHubSettings,
  backoff: section({
    network: backoffRange('2s', '2m'),
    service: backoffRange('5s', '5m'),
    unknown: backoffRange('30s', '5m'),
  }).describe('The wait after a failed cycle, by class of error. It doubles from initial to max.'),
  health: section({
    slack: duration('30s', { minMs: 0 }).describe(
      "Added to a loop's sleep and worst cycle to give its threshold.",
    ),
    maxPendingAge: duration('60s').describe(
      'A delivery that is pending for longer makes health degraded.',
    ),
    failedCycles: count(3).describe('This many failed cycles in a row make health degraded.'),
    interval: duration('5s').describe('How often the server checks health, to raise alerts.'),
  }),
  temporal: section({
    fewerActions: flag(false).describe(
      'For Temporal Cloud, which bills each action. Steps heartbeat once a minute, and repair loops sleep for 10m unless their sleep is set. `stop` and `pause` then take up to a minute, and a takeover after a crash 90 s.',
    ),
  }),
  pings: section({
    minInterval: duration('40s', { minMs: 0 }).describe('At most one run is pinged in this time.'),
    timeout: duration('5s').describe('The deadline of each request to HealthChecks.'),
  }),
});

export type SharedSettings = z.infer<typeof sharedSettings>;
