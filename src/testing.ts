// `hookwarden/testing`: runs a bot's handler in memory, with no service.
import { randomUUID } from 'node:crypto';
import { Octokit } from '@octokit/rest';
import type { BotClaim, BotCommand } from './contracts/bots.js';
import type { CallRecord } from './contracts/calls.js';
import { subjectField, whyUnable, type SubjectKindName } from './contracts/subjects.js';
import { wishesOf, type Refusal, type Want, type Wish } from './contracts/wishes.js';
import { UsageError } from './platform/errors.js';
import { createStep, readResult, type BotHandler } from './sdk/bot-context.js';
import { createReads } from './sdk/bot-reads.js';
import { answerWith, requestOf, UNSENT } from './sdk/record-requests.js';
import { earlierSteps, openLog, reviveRecord } from './sdk/recorded.js';
import { describedReader, type DescribedReads } from './sdk/testing/reads.js';
import { checksOf, kindOf, stateOf, type DescribedState } from './sdk/testing/state.js';

export type { DescribedReads } from './sdk/testing/reads.js';
export type { DescribedState } from './sdk/testing/state.js';

export interface HandlerTest extends DescribedState, DescribedReads {
  /** The default is the present. */
  now?: Date;
  dryRun?: boolean;
  failures?: number;
  eventsCut?: boolean;
  /** Each is new unless it says otherwise. A string is a line such as `/hold until Monday`. */
  commands?: (string | Partial<BotCommand>)[];
  refused?: Refusal[];
  events?: Partial<BotClaim['events'][number]>[];
  /** How the state that `refresh()` finds differs from the one above. */
  refreshed?: DescribedState;
  /** The steps that have run, as an earlier call gave them. */
  steps?: Record<string, unknown>;
  /** Answers by request, such as `'PUT /repos/acme/api/pulls/1/merge'`. Any other gets 200 and `{}`. */
  responses?: Record<string, { status?: number; body?: unknown }>;
}

export interface RecordedRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  body: unknown;
}

export interface HandlerOutcome {
  result: { note?: string; wakeAt?: Date; want?: Want };
  /** Its `want`, as one item for each thing that Hookwarden would write if it differs. */
  writes: Wish[];
  /** What the handler asked of GitHub, in order. */
  requests: RecordedRequest[];
  steps: Record<string, unknown>;
  refreshes: number;
}

const FIRST_EVENTS = {
  pull_request: 'pull_request',
  issue: 'issues',
  workflow_run: 'workflow_run',
  merge_group: 'merge_group',
  repository: 'push',
};

function refuseIfUnable(...asked: Parameters<typeof whyUnable>): void {
  const why = whyUnable(...asked);
  if (why !== undefined) throw new UsageError(why);
}

function toCommand(given: string | Partial<BotCommand>, index: number): BotCommand {
  const [, name = '', args = ''] =
    /^\/?(\S*)\s*(.*)/.exec(typeof given === 'string' ? given : '') ?? [];
  const command = {
    id: `${index + 1}-1`,
    name,
    args,
    author: 'mona',
    createdAt: new Date(),
    isNew: true,
  };
  return typeof given === 'string' ? command : { ...command, ...given };
}

/** Calls the handler once, on a test that is described or that `hookwarden bots export` has printed. It rejects with what the handler throws, which then has the `steps` and `requests` so far. */
export function testHandler(
  handler: BotHandler,
  test?: HandlerTest | CallRecord,
): Promise<HandlerOutcome>;
export function testHandler<Kind extends SubjectKindName>(
  handler: BotHandler<Kind>,
  test?: HandlerTest | CallRecord,
): Promise<HandlerOutcome>;
export async function testHandler<Kind extends SubjectKindName>(
  handler: BotHandler<Kind>,
  given: HandlerTest | CallRecord = {},
): Promise<HandlerOutcome> {
  const record = 'log' in given ? given : undefined;
  const test = (record ? reviveRecord(record) : given) as HandlerTest;
  const { refreshed, responses = {}, now = new Date() } = test;
  const kind = kindOf(test);
  const requests: RecordedRequest[] = [];
  const recorded = openLog(kind, record?.log ?? []);
  const steps = new Map(
    [...earlierSteps(record ?? { steps: test.steps })].map(([key, { result, error }]) => [
      key,
      error === undefined ? result : new UsageError(error),
    ]),
  );
  let refreshes = 0;

  const octokit = new Octokit();
  octokit.hook.wrap('request', (send, options) => {
    const request = requestOf(octokit, options);
    const { method, body } = request;
    const { pathname, searchParams } = new URL(request.path, 'http://github.invalid');
    const path = decodeURIComponent(pathname);
    requests.push({
      method,
      path,
      query: Object.fromEntries(searchParams),
      body: body && /^[[{]/.test(body) ? JSON.parse(body) : body,
    });
    const described = responses[`${method} ${path}`];
    const { status = 200, body: answer = {} } = described ?? {};
    const entry = described ? undefined : recorded.request(request);
    answerWith(
      options,
      entry ?? { ...UNSENT, status, answer: status === 204 ? '' : JSON.stringify(answer) },
    );
    return send(options);
  });

  const read = describedReader(test, checksOf(test));
  const context = {
    ...stateOf(test, now),
    kind,
    now,
    ...createReads((name, input) => {
      refuseIfUnable(kind, 'reads', name);
      return (recorded.read(name, input) as Promise<never> | undefined) ?? read(name, input);
    }),
    commands: (test.commands ?? []).map(toCommand),
    refused: test.refused ?? [],
    events: (test.events ?? []).map((event) => ({
      ...{
        event: FIRST_EVENTS[kind],
        action: null,
        sender: 'mona',
        guid: randomUUID(),
        comment: null,
        commentCut: false,
      },
      ...event,
    })),
    eventsCut: test.eventsCut ?? false,
    failures: test.failures ?? 0,
    dryRun: test.dryRun ?? false,
    signal: new AbortController().signal,
    refresh() {
      refreshes++;
      const state = recorded.read('refresh', {});
      if (state) return state;
      const field = subjectField(kind);
      const subject = { [field]: { ...test[field], ...refreshed?.[field] } };
      return Promise.resolve(stateOf({ ...test, complete: true, ...refreshed, ...subject }, now));
    },
    step: createStep({
      keys: [...steps.keys()],
      check: () => undefined,
      read(key) {
        const result = steps.get(key);
        return Promise.resolve(
          result instanceof UsageError ? { error: result.message } : { result },
        );
      },
      write: (key, { result, error }) =>
        Promise.resolve(steps.set(key, error === undefined ? result : new UsageError(error))),
    }),
    octokit,
  };
  try {
    const result = readResult(await handler(context as never));
    for (const field of Object.keys(result.want ?? {})) refuseIfUnable(kind, 'wishes', field);
    return {
      result,
      writes: wishesOf(result.want ?? {}),
      requests,
      steps: Object.fromEntries(steps),
      refreshes,
    };
  } catch (error) {
    const thrown = typeof error === 'object' && error !== null ? error : new Error(String(error));
    throw Object.assign(thrown as Error, { requests, steps: Object.fromEntries(steps) });
  }
}
