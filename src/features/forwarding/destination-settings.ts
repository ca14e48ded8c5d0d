import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import {
  age,
  count,
  duration,
  flag,
  scopeName,
  variableName,
} from '../../platform/settings/fields.js';
import { isHttpUrl } from '../../platform/settings/http-url.js';
import { ORDERS, type Destination } from './rules/destination.js';

const matching = (pattern: RegExp, rule: string) => z.string(rule).regex(pattern, rule);
const URL_RULE = 'must be an http:// or https:// URL, with no user or password';

const RATE_RULE = 'must be a number from 0.01 to 100000';

/** A setting of the forwarder, which a destination may override. */
const override = <Field extends z.ZodType>(field: { unwrap(): Field }, name: string) =>
  field.unwrap().optional().describe(`Overrides \`workers.forwarder.${name}\`.`);

const destination = z.strictObject({
  name: matching(/^[\w.-]{1,60}$/, 'must be up to 60 letters, digits, dots and dashes').describe(
    'Its name in commands, alerts and timelines.',
  ),
  url: z
    .string(URL_RULE)
    .refine((url) => isHttpUrl(url, { login: false }), URL_RULE)
    .describe('Where its deliveries are posted.'),
  secretEnv: variableName(
    'must name the environment variable that holds its webhook secret',
  ).describe('The environment variable that holds its webhook secret.'),
  events: z
    .array(
      matching(
        /^(\*|[a-z\d_]+(\.[a-z\d_]+)?)$/,
        'must be like push, issues.opened, "*" or hookwarden',
      ),
      'must be a list',
    )
    .min(1, 'must not be empty; leave it out for all')
    .default(['*'])
    .describe('"*" is all of GitHub\'s events. `hookwarden` adds our repairs.'),
  repositories: z
    .array(scopeName, 'must be a list')
    .min(1, 'must not be empty; leave it out for all')
    .optional()
    .describe('Only events of these are posted: `owner/name` or `owner/*`. The default is all.'),
  finishesPullRequests: flag(false).describe('Count a 2xx as having processed the pull request.'),
  order: z
    .enum(ORDERS, 'must be subject, strict or none')
    .default('subject')
    .describe(
      '`subject` keeps the order of each subject, until a failing delivery has held it for `orderHold`. `strict` never passes one. `none` keeps no order.',
    ),
  maxPerSecond: z
    .number(RATE_RULE)
    .min(0.01, RATE_RULE)
    .max(100_000, RATE_RULE)
    .optional()
    .describe('The most posts that start in a second. The default is no limit.'),
  concurrency: override(count(1, { max: 100 }), 'concurrency'),
  timeout: override(duration('1s'), 'timeout'),
  orderWait: override(duration('1s', { minMs: 0 }), 'orderWait'),
  orderHold: override(age('1s'), 'orderHold'),
});

export const destinationSettings = z
  .array(destination, 'must be a list of { name, url, secretEnv }')
  .superRefine((all, context) => {
    all.forEach(({ name }, index) => {
      if (all.findIndex((other) => other.name === name) === index) return;
      context.addIssue({
        code: 'custom',
        path: [index, 'name'],
        message: 'is used twice. Give each destination its own',
      });
    });
  })
  .default([])
  .describe('Where the forwarder posts each delivery.');

/** A query may hold a key, as that of a serverless function does. */
export function maskedDestination(destination: Destination): Destination {
  return { ...destination, url: destination.url.replace(/\?.*/s, '?***') };
}

/** Only the processes that forward need the secrets, so only they ask. */
export function destinationSecret(
  { name, secretEnv }: Destination,
  secrets: ReadonlyMap<string, string>,
): string {
  const secret = secrets.get(secretEnv);
  if (secret !== undefined) return secret;
  // A value that does not look like a name may be the secret itself, put there by mistake.
  throw new UsageError(
    `${/^[A-Z][A-Z\d_]*$/.test(secretEnv) ? secretEnv : 'The variable in secretEnv'} is not set. Set it to the webhook secret of the destination ${name}.`,
  );
}

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    destinations: z.infer<typeof destinationSettings>;
  }
}
