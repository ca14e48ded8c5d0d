import { z } from 'zod';
import {
  DAY,
  DURATION_EXAMPLES,
  DURATION_PATTERN,
  formatDuration,
  parseDuration,
} from '../duration.js';
import { parseRepositoryName } from '../github/repository-name.js';

/** Node's timers overflow a little past 24 days, and a cycle holds several spans. */
const MAX_TIMER_MS = 7 * DAY;

/** Text such as `30s` in the file, and milliseconds in the code. */
export function duration(fallback: string, { minMs = 1, maxMs = MAX_TIMER_MS } = {}) {
  const error = `must be a duration with a unit, such as ${DURATION_EXAMPLES}`;
  return z
    .codec(
      z.string(error).regex(DURATION_PATTERN, error),
      z
        .number()
        .min(minMs, `must be at least ${formatDuration(minMs)}`)
        .max(maxMs, `must be at most ${formatDuration(maxMs)}`),
      { decode: (text) => parseDuration(text) ?? Number.MAX_SAFE_INTEGER, encode: formatDuration },
    )
    .prefault(fallback);
}

/** An age that is compared with a stored time. No timer waits for it, so it may be long. */
export function age(fallback: string, { minMs = 0 } = {}) {
  return duration(fallback, { minMs, maxMs: 36_500 * DAY });
}

export function count(fallback: number, { min = 1, max = 1_000_000 } = {}) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.int(error).min(min, error).max(max, error).default(fallback);
}

export function flag(fallback: boolean) {
  return z.boolean('must be true or false').default(fallback);
}

/** A group of settings that may be left out whole. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
}

/** A wait that doubles from `initial` to `max`. */
export function backoffRange(initial: string, max: string) {
  return section({ initial: duration(initial), max: duration(max) });
}

export function variableName(rule: string) {
  return z.string(rule).regex(/^[A-Za-z_]\w*$/, rule);
}

export const repositoryName = z
  .string('must be owner/name')
  .refine(
    (text) => parseRepositoryName(text) !== undefined,
    "must be owner/name or a repository's URL",
  )
  .overwrite((text) => parseRepositoryName(text) ?? text);

const parseScopeName = (text: string) =>
  /^[\w-]+\/\*$/.test(text.trim()) ? text.trim().toLowerCase() : parseRepositoryName(text);

/** One repository, or all of an owner's. */
export const scopeName = z
  .string('must be owner/name or owner/*')
  .refine(
    (text) => parseScopeName(text) !== undefined,
    "must be owner/name, owner/* or a repository's URL",
  )
  .overwrite((text) => parseScopeName(text) ?? text);

/** What every worker has. */
export function loopFields(sleep: string) {
  return {
    enabled: flag(true).describe('With false, no loop starts. `hookwarden run` still works.'),
    sleepBetweenCycles: duration(sleep).describe('From the end of one cycle to the next start.'),
  };
}

/** What every worker that consumes a queue has. */
export function windowFields(window: string, onceWindow = window) {
  return {
    window: duration(window, { maxMs: DAY }).describe('How long a cycle consumes its queue.'),
    onceWindow: duration(onceWindow, { maxMs: DAY }).describe(
      'The same, for a run outside the loop.',
    ),
  };
}
