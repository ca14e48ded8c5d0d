import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import type { Variable } from '../../platform/settings/dotenv.js';
import {
  age,
  backoffRange,
  count,
  duration,
  section,
  variableName,
} from '../../platform/settings/fields.js';
import { HTTP_URL_RULE, isHttpUrl } from '../../platform/settings/http-url.js';

// No message quotes the URL: whoever has it can post to the channel.
export const alertSettings = section({
  url: z
    .string(HTTP_URL_RULE)
    .trim()
    .refine((url) => isHttpUrl(url), HTTP_URL_RULE)
    .optional()
    .describe('Where alerts are posted. Without it they are only logged. It is a secret.'),
  urlEnv: variableName('must be the name of an environment variable, such as ALERTS_URL')
    .optional()
    .describe('The environment variable that holds the URL. It wins over `url`.'),
  remindEvery: age('24h', { minMs: 1 }).describe(
    'How often an alert is repeated while its subject keeps firing.',
  ),
  confirmations: count(2, { max: 100 }).describe(
    'How many network failures in a row it takes to raise an alert.',
  ),
  forgetAfter: age('24h', { minMs: 1 }).describe(
    'A subject that nothing has checked for this long is withdrawn.',
  ),
  maxQueued: count(1000, { max: 10_000 }).describe(
    'Past this many unsent alerts, older ones fold.',
  ),
  timeout: duration('10s').describe('The deadline of each post.'),
  concurrency: count(4, { max: 100 }).describe('How many posts a sender has under way.'),
  backoff: backoffRange('1s', '1m').describe(
    'The wait of an alert whose post failed. It doubles from initial to max.',
  ),
  pollInterval: duration('1s').describe('How often an idle sender polls the queue.'),
});

export type AlertSettings = z.infer<typeof alertSettings>;

export function resolveAlertUrl(
  settings: AlertSettings,
  variables: Map<string, Variable>,
): AlertSettings {
  const { urlEnv } = settings;
  if (urlEnv === undefined) return settings;
  const variable = variables.get(urlEnv);
  if (variable === undefined) {
    throw new UsageError(`alerts.urlEnv names ${urlEnv}, which is not set. Set it to the URL.`);
  }
  const url = variable.value.trim();
  if (!isHttpUrl(url)) throw new UsageError(`${variable.origin}: ${urlEnv} ${HTTP_URL_RULE}.`);
  return { ...settings, url };
}

export function maskedAlertSettings(settings: AlertSettings): object {
  return { ...z.encode(alertSettings, settings), ...(settings.url && { url: '***' }) };
}

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    alerts: AlertSettings;
  }
}
