import { pause } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { lockForWaking } from '../queue/store/enqueue.js';
import { wakeBots } from '../queue/wake.js';
import { clientOf, shared, type Access, type ReadContext } from './read.js';
import {
  beginAsking,
  endAsking,
  findEntry,
  storeEntry,
  wakesOfReaders,
  type Entry,
  type Reader,
} from './store.js';

// GitHub's answers, shared by all bots and processes.

const POLL_MS = 25;
/** A process that dies while it asks holds up the others for this long. */
const ASKING_MS = 10 * SECOND;

export interface Fetched<Value> {
  value: Value;
  keptMs: number;
  /** Whether bot-sync asks again after that, and does not wait for the next read. */
  rechecks?: boolean;
}

export interface Fetching extends Access, Awaited<ReturnType<typeof clientOf>> {
  /** How long the value has been as it is. */
  unchangedMs: number;
  /** Makes a request with its last ETag. A 304 costs no quota, and gives what was picked last time. */
  conditional: <Data, Picked>(
    name: string,
    request: (
      headers: Record<string, string>,
    ) => Promise<{ data: Data; headers: { etag?: string } }>,
    pick: (data: Data) => Picked,
  ) => Promise<Picked>;
}

/** Something that is asked of GitHub and cached. */
export interface Source<Args extends unknown[] = never, Value = unknown> {
  name: string;
  /** Whether a change wakes the subjects whose calls have read it. */
  wakesReaders?: boolean;
  fetch(fetching: Fetching, args: Args, version: string | null): Promise<Fetched<Value>>;
}

type Answers = Record<string, { etag: string; picked: unknown } | undefined>;

/** `version` is what else the value depends on. Only the latest is kept. */
export async function readCached<Args extends unknown[], Value>(
  context: ReadContext,
  source: Source<Args, Value>,
  args: Args,
  version: string | null = null,
): Promise<Value> {
  const { db, subject, bot, isForced } = context;
  const entry = {
    repositoryId: subject.repositoryId,
    key: JSON.stringify([source.name, ...args]),
    version,
  };
  const reader = source.wakesReaders
    ? { bot: bot.name, kind: subject.kind, id: subject.id }
    : undefined;
  for (;;) {
    const stored = await findEntry(db, entry, reader);
    if (stored !== undefined && !isForced) return JSON.parse(stored) as Value;
    const ask = () => refreshEntry(context, source, entry, { isForced, askedBy: reader });
    // An answer that is already on its way may be older than what a merge must see.
    const json = await (isForced ? ask() : shared(db, [entry, context.isSweep], ask));
    if (json !== undefined) return JSON.parse(json) as Value;
    await pause(POLL_MS);
  }
}

/** Gives the value as JSON, or undefined if another process is asking or has just asked. */
export async function refreshEntry<Args extends unknown[]>(
  access: Access,
  source: Source<Args>,
  entry: Entry,
  { isForced = false, askedBy }: { isForced?: boolean; askedBy?: Reader },
): Promise<string | undefined> {
  const { db } = access;
  const client = await clientOf(access);
  const last = await beginAsking(db, entry, ASKING_MS, isForced);
  if (!last) return undefined;
  const before = JSON.parse(last.answers ?? '{}') as Answers;
  const answers: Answers = {};
  const conditional: Fetching['conditional'] = async (name, request, pick) => {
    const known = before[name];
    try {
      const {
        data,
        headers: { etag },
      } = await request(known ? { 'if-none-match': known.etag } : {});
      const picked = pick(data);
      if (etag !== undefined) answers[name] = { etag, picked };
      return picked;
    } catch (error) {
      if (!known || !isRefusal(error, 304)) throw error;
      answers[name] = known;
      return known.picked as never;
    }
  };
  const args = (JSON.parse(entry.key) as unknown[]).slice(1) as Args;
  const fetching = { ...access, ...client, conditional, unchangedMs: last.unchangedMs };
  const { value, ...keeping } = await source
    .fetch(fetching, args, entry.version)
    .catch(async (error: unknown) => {
      await endAsking(db, entry);
      throw error;
    });
  const json = JSON.stringify(value);
  await db.transaction(async (sql) => {
    // First, as a batch of deliveries takes it before it invalidates an entry.
    const mayWake = source.wakesReaders && last.value !== null && last.value !== json;
    if (mayWake) await lockForWaking(sql);
    await storeEntry(sql, entry, {
      ...keeping,
      value: json,
      answers: JSON.stringify(answers),
      askedAt: last.askedAt,
    });
    if (mayWake) await wakeBots(sql, await wakesOfReaders(sql, entry, askedBy));
  });
  return json;
}
