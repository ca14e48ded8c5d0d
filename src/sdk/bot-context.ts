import type { Octokit } from '@octokit/rest';
import {
  MAX_STEP_BYTES,
  MAX_STEP_KEY_CHARS,
  MAX_STEPS,
  TOO_LARGE,
  unstoredResult,
  type BotClaim,
} from '../contracts/bots.js';
import { ABILITIES, type StateOf, type SubjectKindName } from '../contracts/subjects.js';
import { readWakeAt } from '../contracts/wake-at.js';
import { readWant, type Want } from '../contracts/wishes.js';
import { describeError, UsageError } from '../platform/errors.js';
import type { BotReads } from './bot-reads.js';

/** What a value is once it has been through JSON, as a step's result has. */
export type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends { toJSON(): infer Json }
    ? Json
    : Value extends bigint
      ? string
      : Value extends symbol | ((...args: never[]) => unknown)
        ? undefined
        : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
          ? Record<string, never>
          : Value extends object
            ? { [Key in keyof Value]: AsJson<Value[Key]> }
            : Value;

/** What a handler is given. With several kinds of subject, `kind` tells them apart. */
export type BotContext<Kind extends SubjectKindName = 'pull_request'> = {
  [Each in Kind]: StateOf<Each> &
    Pick<BotReads, (typeof ABILITIES)[Each]['reads'][number]> &
    SharedContext & {
      kind: Each;
      /** Asks GitHub for the subject's state, stores it, and returns it. */
      refresh: () => Promise<StateOf<Each>>;
    };
}[Kind];

export interface SharedContext extends Pick<
  BotClaim,
  'now' | 'events' | 'eventsCut' | 'failures' | 'commands' | 'refused' | 'dryRun'
> {
  /** Aborts when the bot stops, the lease is lost or the `timeout` has passed. A handler that gives up then must throw. */
  signal: AbortSignal;
  /**
   * Runs `work` and stores its result as JSON, for this bot and subject. Later calls return that
   * without running `work`. A crash between the two repeats it.
   */
  step: <Result>(key: string, work: () => Result) => Promise<AsJson<Awaited<Result>>>;
  /** Narrowed to this repository and to the bot's permissions. It refuses once the lease is lost. */
  readonly octokit: Octokit;
}

export interface BotResult {
  /** Shown by `hookwarden why`, such as "waiting for lint". */
  note?: string;
  /** When to be called again, unless an event comes first. */
  wakeAt?: Date | string | number;
  /** What the subject should look like. Hookwarden writes what differs, and leaves the rest as it is. */
  want?: Want;
}

/** It is given the present state whenever that has changed. To throw is to be called again after a backoff. */
export type BotHandler<Kind extends SubjectKindName = 'pull_request'> = (
  context: BotContext<Kind>,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type
) => BotResult | void | Promise<BotResult | void>;

/** Anything else that a handler returns, such as the result of its last step, is ignored. */
export function readResult(returned: unknown): { note?: string; wakeAt?: Date; want?: Want } {
  const { note, wakeAt, want } = Object(returned) as {
    note?: unknown;
    want?: unknown;
    wakeAt?: BotResult['wakeAt'] | null;
  };
  const time = readWakeAt(wakeAt);
  if (wakeAt != null && !time)
    throw new UsageError(
      'The handler returned a wakeAt that is not a time. Give a Date, such as new Date(Date.now() + 60_000), or leave it out.',
    );
  return {
    ...(typeof note === 'string' && { note }),
    ...(time && { wakeAt: time }),
    ...(want != null && want !== false && { want: readWant(want) }),
  };
}

export interface StepStore {
  /** The keys that have a result. */
  keys: string[];
  /** Throws if no step may run. */
  check: () => void;
  read: (key: string) => Promise<StepOutcome>;
  write: (key: string, outcome: StepOutcome) => Promise<unknown>;
  /** Runs a step's body. */
  perform?: (key: string, work: () => unknown) => unknown;
}

/** `error` says why the result of a step that ran could not be stored. */
export interface StepOutcome {
  result?: unknown;
  error?: string;
}

function toOutcome(key: string, returned: unknown): StepOutcome {
  try {
    const json = JSON.stringify(returned, (name, value: unknown) => {
      // The server refuses any request that has one of these.
      if (
        name === '__proto__' ||
        (name === 'constructor' &&
          Object.hasOwn(Object(value) as object, 'prototype') &&
          typeof value === 'object')
      )
        throw new Error(`it has a key named ${name}`);
      return typeof value === 'bigint' ? String(value) : value;
    }) as string | undefined;
    if (Buffer.byteLength(json ?? '') > MAX_STEP_BYTES) throw new Error(TOO_LARGE);
    return { result: json === undefined ? undefined : (JSON.parse(json) as unknown) };
  } catch (error) {
    return { error: unstoredResult(key, describeError(error).replace(/\n.*/s, '')) };
  }
}

/** A result goes through JSON also the first time, so that every call sees the same. */
export function createStep({
  keys,
  check,
  read,
  write,
  perform = (_key, work) => work(),
}: StepStore): SharedContext['step'] {
  const results = new Map<string, Promise<StepOutcome>>();

  async function run(key: string, work: () => unknown): Promise<StepOutcome> {
    if (keys.includes(key)) return read(key);
    // Before the work, which could otherwise never be recorded.
    if (new Set([...keys, ...results.keys()]).size >= MAX_STEPS)
      throw new UsageError(
        `A bot may store ${MAX_STEPS} steps for one subject. Use fewer different keys.`,
      );
    const outcome = toOutcome(key, await perform(key, work));
    await write(key, outcome);
    return outcome;
  }

  return async <Result>(key: string, work: () => Result): Promise<AsJson<Awaited<Result>>> => {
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
    const outcome = await result.catch((error: unknown) => {
      results.delete(key);
      throw error;
    });
    if (outcome.error !== undefined) throw new UsageError(outcome.error);
    return outcome.result as AsJson<Awaited<Result>>;
  };
}
