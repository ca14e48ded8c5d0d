import { APP_SOURCE, hookSource, type LogSource } from '../../core/deliveries/github-log.js';
import { retentionOf } from '../../core/retention.js';
import { DAY } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal } from '../../platform/github/errors.js';
import { deliveryLogDays } from '../../platform/github/options.js';
import type { Config } from '../../runtime/config.js';
import type { LogLimits } from './rules/log-range.js';
import type { HooksSettings } from './settings.js';

/** With up to 10 requests each, this stays under GitHub's 100 at a time. */
export const SOURCES_AT_A_TIME = 8;

/** By name. A hook that is listed twice counts once. */
export function logSources(
  github: Pick<GitHub, 'kind'>,
  settings: HooksSettings,
): Map<string, LogSource> {
  const sources = settings.sources.map(({ repository, organization = '', hookId }) =>
    hookSource(repository ?? organization, hookId),
  );
  if (github.kind === 'app' && settings.checkApp) sources.unshift(APP_SOURCE);
  return new Map(sources.map((source) => [source.name, source]));
}

export function describeLogFailure(source: string, error: unknown): string {
  const fix = !isRefusal(error)
    ? ''
    : source === 'app'
      ? " Check the App's id and key, or set workers.hooks.checkApp to false if it has no webhook."
      : " Check it in workers.hooks.sources, and that the credentials may read that hook's deliveries.";
  return `The delivery log of ${source} could not be checked: ${describeError(error)}.${fix}`;
}

export function logLimitsOf(config: Config, { overlap }: HooksSettings): LogLimits {
  const logMs = deliveryLogDays(config.env) * DAY;
  return { overlapMs: overlap, logMs, retentionMs: retentionOf(config).retention };
}
