import { z } from 'zod';
import { alertSettings } from '../core/alerts/settings.js';
import { destinationSettings } from '../features/forwarding/destination-settings.js';
import { jobSettings } from '../features/runner-jobs/settings.js';
import { isRange } from '../platform/http/address.js';
import {
  backoffRange,
  count,
  duration,
  flag,
  repositoryName,
  section,
} from '../platform/settings/fields.js';
import { MAX_JSON_VALUES } from '../platform/text/raw-json.js';

/** The settings that belong to no single worker. */
export const sharedSettings = z.strictObject({
  repositories: z
    .array(repositoryName, 'must be a list, such as [acme/api]')
    .overwrite((names) => [...new Set(names)])
    .default([])
    .describe('Repositories that get workers of their own.'),
  botLogins: z
    .array(z.string('must be a login'), 'must be a list, such as ["my-app[bot]"]')
    .default([])
    .describe("Logins whose events do not reset a pull request's idle retry count."),
  claims: section({
    lease: duration('1h', { minMs: 100 }).describe(
      'How long a claim, or its renewal, keeps a pull request from other callers.',
    ),
    backoff: backoffRange('30s', '15m').describe(
      'The wait of a pull request that the bot failed on. It doubles from initial to max.',
    ),
  }),
  destinations: destinationSettings,
  intake: section({
    answerWithin: duration('3s', { minMs: 500 }).describe(
      'The longest wait for a place to store a delivery. A large body gets 0.2 s more per MiB.',
    ),
    bodyTimeout: duration('10s').describe('A body that takes longer to arrive gets 408.'),
    stallAfter: duration('500ms', { minMs: 10 }).describe(
      'A body that takes longer for its next 64 KiB gives way when another needs its memory.',
    ),
    maxBodyValues: count(MAX_JSON_VALUES, { min: 1000, max: 100_000_000 }).describe(
      'A body with more JSON keys and values is stored but not parsed, and becomes dead.',
    ),
    maxBodyMiB: count(32, { max: 32 }).describe('A larger body gets 413.'),
    maxInFlightMiB: count(256, { max: 16_384 }).describe(
      'Memory for bodies that are not yet stored. Past it the answer is 503.',
    ),
  }),
  addressCheck: section({
    enabled: flag(false).describe("Hold a delivery that comes from outside GitHub's addresses."),
    trustedProxies: z
      .array(
        z.string().refine(isRange, 'must be an address or a range, such as 10.0.0.0/8'),
        'must be a list',
      )
      .default([])
      .describe('Whose X-Forwarded-For is believed.'),
  }),
  queues: section({
    reconnectDelay: duration('5s').describe('The wait before a failed connect is tried again.'),
    closeMargin: duration('5s').describe(
      'A message that comes this close to the end of a window closes it. At most a tenth of the window.',
    ),
    sweepInterval: duration('2s').describe('How often a consumer looks for rows with no message.'),
  }),
  jobs: jobSettings,
  github: section({
    timeout: duration('15s').describe('The deadline of each request.'),
    reservePercent: count(50, { min: 0, max: 100 }).describe(
      'Repairs pause while less than this share of a quota remains.',
    ),
    pointsPerMinute: count(400, { min: 5 }).describe(
      "Per installation and process. GitHub's secondary limit is 900: a read is 1 point, and a write 5.",
    ),
  }),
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
    interval: duration('5s').describe('How often the server looks, for alerts.'),
  }),
  alerts: alertSettings,
  pings: section({
    minInterval: duration('40s', { minMs: 0 }).describe('At most one run is pinged in this time.'),
    timeout: duration('5s'),
  }),
});

export type SharedSettings = z.infer<typeof sharedSettings>;
