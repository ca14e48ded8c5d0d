import type { Octokit } from '@octokit/rest';
import { MAX_NOTE_CHARS, type BotClaim } from '../contracts/bots.js';
import { MAX_ERROR_CHARS, type CallRecord, type LogEntry } from '../contracts/calls.js';
import {
  describeDifferences,
  effectsOf,
  requestKey,
  wouldRunStep,
  type Effects,
} from '../contracts/differences.js';
import { stateIn, type SubjectKindName } from '../contracts/subjects.js';
import { withDeadline } from '../platform/deadline.js';
import { SECOND } from '../platform/duration.js';
import { UsageError } from '../platform/errors.js';
import type { Page } from '../platform/paging.js';
import { storableText } from '../platform/text/safe-text.js';
import { valueWithoutTokens, withoutTokens } from '../platform/text/tokens.js';
import { createStep, readResult, type BotHandler } from './bot-context.js';
import { createReads } from './bot-reads.js';
import { requireHandler } from './handler-loop.js';
import { answerWith, requestOf, UNSENT } from './record-requests.js';
import { earlierSteps, openLog, reviveRecord } from './recorded.js';
import { describeThrown, toError } from './thrown.js';

export interface Difference {
  /** Such as `acme/api#88`. */
  subject: string;
  /** The call's id, for `bots export`. */
  call: string;
  startedAt: Date;
  /** What the handler does otherwise, in words. */
  changes: string[];
}

export interface ReplayResult {
  calls: number;
  same: number;
  /** The calls that need a read which was not recorded. */
  unknown: number;
  /** Oldest first. */
  differences: Difference[];
}

type Verdict = { verdict: 'same' | 'differs' | 'unknown'; changes: string[] };

export interface ReplayOptions {
  /** A time, or an age such as `'7d'`. The default is all that is recorded. */
  since?: Date | string;
  subject?: string;
  /** Told of each call, newest first. For an unknown one, `changes` says what is missing. */
  onCall?: (call: Difference & Verdict & { kind: SubjectKindName }) => void;
}

/** Everything that it can wait for is in memory. */
const TIMEOUT_MS = 30 * SECOND;
const CLOCK_SLACK_MS = SECOND;

/** A `wakeAt` that was counted from the real clock, and not from `now`, is the same if it is as far ahead. */
function wakeAtChanged({ call, now }: CallRecord, wakeAt: Date | undefined): string[] {
  const was = call.wakeAt === null ? undefined : new Date(call.wakeAt);
  if (was?.getTime() === wakeAt?.getTime()) return [];
  const offMs = was && wakeAt ? +was - Date.parse(now) - (+wakeAt - Date.now()) : Infinity;
  if (offMs >= -CLOCK_SLACK_MS && offMs <= call.durationMs + CLOCK_SLACK_MS) return [];
  return [`wakeAt: ${was?.toISOString() ?? 'none'} → ${wakeAt?.toISOString() ?? 'none'}`];
}

/** No step's body runs, so its answers must not be given in the place of the handler's own. */
function outsideSteps(log: LogEntry[]): LogEntry[] {
  const outside = new Set(
    log.flatMap((it) => (it.type === 'request' && !it.inStep ? requestKey(it) : [])),
  );
  return log.filter((it) => it.type !== 'request' || !it.inStep || !outside.has(requestKey(it)));
}

async function replayCall(
  record: CallRecord,
  handler: BotHandler<SubjectKindName>,
  createOctokit: () => Octokit,
): Promise<Verdict> {
  const { kind, log, call } = record;
  const isCut = log.some(
    ({ type, isPartial }) => type === 'cut' || (type === 'result' && isPartial),
  );
  if (record.isPartial || isCut)
    return { verdict: 'unknown', changes: ['it was too large to record'] };

  const recorded = openLog(kind, outsideSteps(log));
  const earlier = earlierSteps(record);
  const failedSteps = log.filter((entry) => entry.type === 'failed-step');
  const unstored = new Map(
    call.steps
      .filter(({ key }) => !failedSteps.some((it) => it.key === key))
      .map(({ key, error }) => [key, error]),
  );
  const did: Effects = { error: null, note: null, want: null, steps: [], requests: [] };
  // A handler may catch these, so they are noted as well as thrown.
  const missing: string[] = [];
  const newSteps: string[] = [];

  function lack(what: string): never {
    missing.push(`${what} was not recorded`);
    throw new Error(`${what} was not recorded.`);
  }

  function perform(key: string): unknown {
    if (!did.steps.includes(key)) did.steps.push(key);
    const failure = failedSteps.findIndex((it) => it.key === key);
    const [failed] = failure < 0 ? [] : failedSteps.splice(failure, 1);
    if (failed) throw toError(failed.error);
    const step = call.steps.find((it) => it.key === key && it.error === null);
    if (step) return step.result;
    const error = unstored.get(key);
    if (error) throw new UsageError(error);
    newSteps.push(key);
    throw new Error(`The step ${key} was not recorded, and a replay runs none.`);
  }

  let octokit: Octokit | undefined;
  function openOctokit(): Octokit {
    const client = createOctokit();
    client.hook.wrap('request', (send, options) => {
      const request = valueWithoutTokens(requestOf(client, options));
      if (request.isWrite) did.requests.push(request);
      const entry = recorded.request(request);
      const isWhole = entry && (entry.answer ?? entry.error) !== undefined;
      answerWith(
        options,
        isWhole
          ? entry
          : request.isWrite && !entry
            ? UNSENT
            : lack(`${request.method} ${request.path}`),
      );
      return send(options);
    });
    return client;
  }

  const { events, eventsCut, failures, commands, refused, dryRun, now, ...claim } = reviveRecord(
    record,
  ) as BotClaim;
  const context = {
    ...stateIn(kind, claim),
    ...{ kind, now, events, eventsCut, failures, commands, refused, dryRun },
    ...createReads(
      async (name, input) =>
        (await (recorded.read(name, input) ??
          lack(
            `${name}(${Object.values(input)
              .filter((it) => typeof it === 'string')
              .join(', ')})`,
          ))) as never,
    ),
    refresh: async () => recorded.read('refresh', {}) ?? lack('refresh()'),
    signal: new AbortController().signal,
    step: createStep({
      keys: [...earlier.keys()],
      check: () => undefined,
      read: (key) => Promise.resolve(earlier.get(key) ?? {}),
      write: () => Promise.resolve(),
      perform,
    }),
    get octokit() {
      return (octokit ??= openOctokit());
    },
  };

  // The handler may change what it is given.
  const before = structuredClone(effectsOf(record));
  let wakeAt: Date | undefined;
  try {
    const result = readResult(
      await withDeadline(
        Promise.resolve(context).then((given) => handler(given as never)),
        TIMEOUT_MS,
        'The handler',
      ),
    );
    did.note =
      result.note === undefined
        ? null
        : storableText(withoutTokens(result.note).slice(0, MAX_NOTE_CHARS));
    did.want = valueWithoutTokens(result.want ?? null);
    ({ wakeAt } = result);
  } catch (error) {
    did.error = storableText(withoutTokens(describeThrown(error)).slice(0, MAX_ERROR_CHARS));
  }
  if (missing.length > 0) return { verdict: 'unknown', changes: [...new Set(missing)] };
  // What it would do after such a step cannot be known.
  if (newSteps.length > 0)
    return { verdict: 'differs', changes: [...new Set(newSteps)].map(wouldRunStep) };
  // A step inside another is part of that one's body.
  before.steps = before.steps.filter(
    (key) =>
      did.steps.includes(key) || !log.some((it) => it.type === 'inner-step' && it.key === key),
  );
  const changes = [
    ...describeDifferences(before, did),
    ...((before.error ?? did.error) === null ? wakeAtChanged(record, wakeAt) : []),
  ];
  return { verdict: changes.length > 0 ? 'differs' : 'same', changes };
}

/** Calls the handler with each record, one at a time. `readPage` gives them newest first. */
export async function replayCalls(
  readPage: (cursor?: string) => Promise<Page<CallRecord>>,
  handler: BotHandler<SubjectKindName>,
  onCall: ReplayOptions['onCall'],
): Promise<ReplayResult> {
  requireHandler(handler);
  const { Octokit } = await import('@octokit/rest');
  const ignore = () => undefined;
  const createOctokit = () =>
    new Octokit({ log: { debug: ignore, info: ignore, warn: ignore, error: ignore } });
  const result: ReplayResult = { calls: 0, same: 0, unknown: 0, differences: [] };
  for (let page: Page<CallRecord> | null = await readPage(); page !== null;) {
    const next: Promise<Page<CallRecord>> | null =
      page.nextCursor === null ? null : readPage(page.nextCursor);
    next?.catch(ignore);
    for (const record of page.items) {
      const { id, subject, startedAt, interrupted } = record.call;
      if (interrupted) continue;
      const { verdict, changes } = await replayCall(record, handler, createOctokit);
      const call = { subject, call: id, startedAt: new Date(startedAt), changes };
      result.calls++;
      if (verdict === 'differs') result.differences.push(call);
      else result[verdict]++;
      onCall?.({ ...call, verdict, kind: record.kind });
    }
    page = await next;
  }
  result.differences.reverse();
  return result;
}
