import type { Octokit } from '@octokit/rest';
import {
  MAX_STEP_BYTES,
  MAX_STEP_KEY_CHARS,
  MAX_STEPS,
  type BotClaim,
  type PullRequestState,
} from '../features/bots/named/rules/items.js';
import { UsageError } from '../platform/errors.js';

export interface BotContext
  extends PullRequestState, Pick<BotClaim, 'events' | 'eventsCut' | 'failures'> {
  /** Aborts when the bot stops or the lease is lost. A handler that gives up then must throw. */
  signal: AbortSignal;
  /** Reads the pull request, its checks and its reviews from GitHub, stores them, and returns them. */
  refresh: () => Promise<PullRequestState>;
  /**
   * Runs `work` and stores its result as JSON, for this bot and pull request. Later calls return that
   * without running `work`. A crash between the two repeats it.
   */
  step: <Result>(key: string, work: () => Result) => Promise<Awaited<Result>>;
  /** Narrowed to this repository and to the bot's permissions. It refuses once the lease is lost. */
  readonly octokit: Octokit;
}

export interface BotResult {
  /** Shown by `hookwarden why`, such as "waiting for lint". */
  note?: string;
  /** When to be called again, unless an event comes first. */
  wakeAt?: Date | string | number;
}

/** It is given the present state whenever that has changed. To throw is to be called again after a backoff. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type
export type BotHandler = (context: BotContext) => BotResult | void | Promise<BotResult | void>;

/** Anything else that a handler returns, such as the result of its last step, is ignored. */
export function readResult(returned: unknown): { note?: string; wakeAt?: Date } {
  const { note, wakeAt } = Object(returned) as {
    note?: unknown;
    wakeAt?: BotResult['wakeAt'] | null;
  };
  const time = wakeAt == null ? undefined : new Date(wakeAt);
  if (time && !(time.getTime() >= 0 && time.getUTCFullYear() <= 9999))
    throw new UsageError(
      'The handler returned a wakeAt that is not a time. Give a Date, or leave it out.',
    );
  return { ...(typeof note === 'string' && { note }), ...(time && { wakeAt: time }) };
}

export interface StepStore {
  /** The keys that have a result. */
  keys: string[];
  /** Throws if no step may run. */
  check: () => void;
  read: (key: string) => Promise<unknown>;
  write: (key: string, result: unknown) => Promise<unknown>;
}

/** A result goes through JSON also the first time, so that every call sees the same. */
export function createStep({ keys, check, read, write }: StepStore): BotContext['step'] {
  const results = new Map<string, Promise<unknown>>();

  async function run(key: string, work: () => unknown): Promise<unknown> {
    if (keys.includes(key)) return read(key);
    // Before the work, which could otherwise never be recorded.
    if (new Set([...keys, ...results.keys()]).size >= MAX_STEPS)
      throw new UsageError(
        `A bot may store ${MAX_STEPS} steps for one pull request. Use fewer different keys.`,
      );
    const json = JSON.stringify(await work(), (_name, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    ) as string | undefined;
    if (Buffer.byteLength(json ?? '') > MAX_STEP_BYTES)
      throw new UsageError(
        `The step "${key}" ran, but its result is over ${MAX_STEP_BYTES} bytes of JSON, so it will run again. Return only what you need.`,
      );
    const result: unknown = json === undefined ? undefined : JSON.parse(json);
    await write(key, result);
    return result;
  }

  return async <Result>(key: string, work: () => Result): Promise<Awaited<Result>> => {
    if (
      typeof key !== 'string' ||
      key.length > MAX_STEP_KEY_CHARS ||
      !/^[^\0\p{Cs}]+$/u.test(key) ||
      typeof work !== 'function'
    )
      throw new UsageError(
        `step takes a key of 1 to ${MAX_STEP_KEY_CHARS} characters, and a function.`,
      );
    check();
    const result = results.get(key) ?? run(key, work);
    results.set(key, result);
    try {
      return (await result) as Awaited<Result>;
    } catch (error) {
      results.delete(key);
      throw error;
    }
  };
}
