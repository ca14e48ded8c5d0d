import { z } from 'zod';
import { SECOND } from '../../platform/duration.js';
import {
  age,
  count,
  duration,
  flag,
  loopFields,
  repositoryName,
  section,
  windowFields,
} from '../../platform/settings/fields.js';

const HOOK_ID_RULE = "must be the number that ends the address of the hook's settings page";
const LOGIN_RULE = "must be an organization's login, such as acme";

const source = z
  .strictObject({
    repository: repositoryName
      .optional()
      .describe("The hook's repository. Give this or `organization`."),
    organization: z
      .string(LOGIN_RULE)
      .regex(/^[\w-]+$/, LOGIN_RULE)
      .toLowerCase()
      .optional()
      .describe("The hook's organization."),
    hookId: z
      .int(HOOK_ID_RULE)
      .min(1, HOOK_ID_RULE)
      .describe("The number that ends the address of the hook's settings page."),
  })
  .refine(
    ({ repository, organization }) => (repository === undefined) !== (organization === undefined),
    'must have either `repository` or `organization`',
  );

export const hooksSettings = section({
  ...loopFields('60s'),
  ...windowFields('10m'),
  sources: z
    .array(source, 'must be a list, such as [{ repository: acme/api, hookId: 7 }]')
    .default([])
    .describe('The repository and organization hooks that point at Hookwarden.'),
  checkApp: flag(true).describe("With an App's credentials, check the App's own hook too."),
  overlap: age('10m').describe('How far each check reads back past the last, for late entries.'),
  checkTime: duration('5m').describe('A check that needs longer goes on in the next cycle.'),
  checkLease: duration('30s', { minMs: SECOND }).describe(
    'How long a check that crashed keeps other runs from checking.',
  ),
  recovery: z
    .enum(['fetch', 'redeliver'], 'must be fetch or redeliver')
    .default('fetch')
    .describe(
      "`fetch` reads the payload from GitHub's log. `redeliver` asks GitHub to send it again.",
    ),
  concurrency: count(4, { max: 10 }).describe('Fetches at a time, for each source.'),
  retryDelay: duration('30s').describe('The wait after a failed fetch. It doubles each time.'),
  redeliveryDelay: duration('5m').describe(
    'The wait for a redelivery to arrive. It doubles each time.',
  ),
  maxDelay: duration('1h').describe('Where those two stop doubling.'),
  maxRedeliveries: count(3, { max: 10 }).describe('How often one delivery is asked for.'),
});

export type HooksSettings = z.infer<typeof hooksSettings>;

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    hooks: HooksSettings;
  }
}
