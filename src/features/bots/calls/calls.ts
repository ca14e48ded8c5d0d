import type { BotClaim } from '../../../contracts/bots.js';
import type { CallItem, CallWrite, LogEntry } from '../../../contracts/calls.js';
import { object, text } from '../../../core/state/snapshots/fields.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Page } from '../../../platform/paging.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { valueWithoutTokens } from '../../../platform/text/tokens.js';
import { noSuchBot } from '../registry/bots.js';
import { findBot } from '../registry/store/bots.js';
import { locateSubject } from '../subjects/locate.js';
import {
  findCalls,
  readStepsOf,
  selectCalls,
  type CallQuery,
  type CallRow,
  type StepRow,
} from './store/calls.js';
import { unpack } from './store/values.js';
// Makes items and records of the rows of `bot_calls`.

type Input = Pick<BotClaim, 'events' | 'dryRun'> & { version?: string };

function parseBody(body: string | undefined): unknown {
  try {
    return body && JSON.parse(body);
  } catch {
    return body;
  }
}

function writesOf(entry: LogEntry, dryRun: boolean): CallWrite[] {
  if (entry.type === 'write') {
    const { wish, method, path, body, sent, status, url, error } = entry;
    return [{ wish, method, path, body, sent, status, url, error }];
  }
  if (entry.type !== 'request' || !entry.isWrite) return [];
  const { method, path, body, status = null, error } = entry;
  const answer = object(parseBody(entry.answer));
  const refusal = status !== null && status >= 400 ? text(answer.message) : null;
  return [
    {
      wish: null,
      method,
      path,
      body: parseBody(body),
      sent: !dryRun,
      status: dryRun ? null : status,
      url: text(answer.html_url),
      error: error?.message ?? refusal,
    },
  ];
}

const resultOf = ({ result }: StepRow): unknown =>
  result === null ? undefined : valueWithoutTokens(JSON.parse(result));

function toItem(row: CallRow, input: Partial<Input>, log: LogEntry[], steps: StepRow[]): CallItem {
  const { id, bot, kind, subjectId, subject, startedAt, durationMs, interrupted, note, error } =
    row;
  const { events = [], dryRun = false, version = null } = input;
  const result = log.find((entry) => entry.type === 'result');
  return {
    ...{ id, bot, kind, subjectId, subject, startedAt, durationMs, version, dryRun },
    wokenBy: events.map(({ event, action }) => (action === null ? event : `${event}.${action}`)),
    outcome: error === null ? 'succeeded' : 'failed',
    ...{ interrupted, note, error },
    wakeAt: result?.wakeAt === undefined ? null : new Date(result.wakeAt),
    want: result?.want ?? null,
    steps: [
      ...steps.flatMap((step) =>
        step.ranInIt ? { key: step.key, result: resultOf(step), error: step.error } : [],
      ),
      ...log.flatMap((entry) =>
        entry.type === 'failed-step' ? { key: entry.key, error: entry.error.message } : [],
      ),
    ],
    writes: log.flatMap((entry) => writesOf(entry, dryRun)),
  };
}

/** Unless `isWhole`, it leaves out the state, the reads' values and the earlier steps. */
export async function openCalls(sql: Sql, rows: CallRow[], isWhole: boolean) {
  const parts = await unpack(
    sql,
    rows.flatMap(({ input, log }) => [input, ...log]),
    (name, { type, isWrite }) =>
      isWhole || (type === undefined ? name === 'events' : type !== 'read' && isWrite !== false),
  );
  const opened = rows.map((row) => {
    const [input, ...log] = parts.splice(0, 1 + row.log.length) as [Input, ...LogEntry[]];
    return { row, input, log };
  });
  const stepsById = await readStepsOf(
    sql,
    opened.map(({ row, input }) => ({ ...row, dryRun: input.dryRun })),
    isWhole,
  );
  return opened.map(({ row, input, log }) => {
    const steps = stepsById.get(row.id) ?? [];
    return {
      call: toItem(row, input, log, steps),
      input,
      log,
      earlier: steps.filter(({ ranInIt }) => !ranInIt),
    };
  });
}

export async function toRecords(sql: Sql, rows: CallRow[]) {
  return (await openCalls(sql, rows, true)).map(({ call, input, log, earlier }) => ({
    kind: call.kind,
    now: call.startedAt.toISOString(),
    ...input,
    steps: Object.fromEntries(earlier.map((step) => [step.key, resultOf(step) ?? null])),
    emptySteps: earlier.flatMap(({ key, result, error }) =>
      result === null && error === null ? key : [],
    ),
    stepErrors: Object.fromEntries(
      earlier.flatMap(({ key, error }) => (error === null ? [] : [[key, error]])),
    ),
    log,
    call,
  }));
}

export type TypedQuery = Omit<CallQuery, 'subject'> & { subject?: string };

export async function findCallRows(
  sql: Sql,
  { subject, ...query }: TypedQuery,
): Promise<Page<CallRow>> {
  if (query.bot !== undefined && !(await findBot(sql, query.bot))) noSuchBot(query.bot);
  return selectCalls(sql, {
    ...query,
    subject: subject === undefined ? undefined : await locateSubject(sql, subject),
  });
}

export const toItems = async (sql: Sql, rows: CallRow[]) =>
  (await openCalls(sql, rows, false)).map(({ call }) => call);

export async function listCalls(sql: Sql, query: TypedQuery): Promise<Page<CallItem>> {
  const { items, nextCursor } = await findCallRows(sql, query);
  return { items: await toItems(sql, items), nextCursor };
}

export async function getRecord(sql: Sql, id: string) {
  const [record] = await toRecords(sql, await findCalls(sql, [id]));
  if (record) return record;
  throw new Problem(
    404,
    `No call has the id ${id}. \`hookwarden bots log\` lists those of the retention period.`,
  );
}
