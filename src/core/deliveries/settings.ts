import { z } from 'zod';
import { isRange } from '../../platform/http/address.js';
import { count, duration, flag, section } from '../../platform/settings/fields.js';
import { MAX_JSON_VALUES } from '../../platform/text/raw-json.js';

export const deliverySettings = {
  botLogins: z
    .array(z.string('must be a login'), 'must be a list, such as ["my-app[bot]"]')
    .default([])
    .describe("Logins whose events do not reset a pull request's idle retry count."),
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
      .describe('The proxies whose X-Forwarded-For is trusted.'),
  }),
};

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    botLogins: z.infer<typeof deliverySettings.botLogins>;
    intake: z.infer<typeof deliverySettings.intake>;
    addressCheck: z.infer<typeof deliverySettings.addressCheck>;
  }
}
