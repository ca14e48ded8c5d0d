import { hasFinished } from '../../core/background-migrations/store.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import type { SubjectQueue } from './rules/queue.js';
import type { Target } from './settings.js';
import {
  findDue,
  findPending,
  readContents,
  START,
  type Content,
  type PendingForward,
} from './store/due.js';

export type Forward = PendingForward & Content;

/** How many forwards, and how many bytes of their bodies, a sender loads ahead. */
const MAX_LOADED = 400;
const MAX_LOADED_BYTES = 8 * 1024 * 1024;
/** A larger body is read when its post begins. */
const MAX_LOADED_BODY_BYTES = 256 * 1024;
/** A sweep that has read many rows which cannot go is repeated less often. */
const SWEEP_PAUSE_MS_PER_ROW = 0.5;
const MAX_SWEEP_PAUSE_MS = 30 * SECOND;

/**
 * Fills a sender's queue from the table. A cursor follows the forwards in the order in which they
 * fall due, and names their subjects. Each subject's forwards are then read in the order received.
 * The cursor starts over every few seconds, to find what it could not see or had to leave.
 */
export function createLoader(
  { db, config }: Services,
  target: Target,
  queue: SubjectQueue<Forward>,
  brokerHasDeliveries: () => Promise<boolean>,
) {
  const keepsOrder = target.order !== 'none' && target.orderWait > 0;
  let cursor = START;
  let newest = START;
  let isBehind = true;
  let sweptRows = 0;
  let sweepAtMs = Infinity;
  let loadedBytes = 0;

  /** Gives the newest subjects half of the posts, so that they need not wait for a backlog. */
  async function findNew() {
    const room = 2 * target.concurrency - queue.newSubjects();
    if (room <= 0) return [];
    const due = await findDue(db, target, newest, { limit: MAX_LOADED, newest: true });
    newest = due[0] ?? newest;
    return [...new Set(due.map(({ key }) => key))].filter((key) => !queue.has(key)).slice(0, room);
  }

  async function advance() {
    const limit = MAX_LOADED - queue.size();
    if (limit < MAX_LOADED / 4) {
      isBehind = true;
      return [];
    }
    if (Date.now() >= sweepAtMs) restart();
    const due = await findDue(db, target, cursor, { limit });
    cursor = due.at(-1) ?? cursor;
    isBehind = due.length === limit;
    if (sweepAtMs === Infinity) {
      sweptRows += due.length;
      const pauseMs = Math.min(sweptRows * SWEEP_PAUSE_MS_PER_ROW, MAX_SWEEP_PAUSE_MS);
      if (!isBehind)
        sweepAtMs = Date.now() + Math.max(config.settings.queues.sweepInterval, pauseMs);
    }
    return due;
  }

  function restart(): void {
    [cursor, sweptRows, sweepAtMs] = [START, 0, Infinity];
  }

  let areSorted = false;

  /** Returns whether a forward is waiting for an earlier delivery. */
  async function load(expectsNew: boolean): Promise<boolean> {
    // Nothing is loaded until all have their subjects, or one would pass another.
    areSorted ||= await hasFinished(db, 'sort-forwards');
    if (!areSorted) return false;
    if (isBehind || queue.readySubjects() > target.concurrency)
      for (const key of await findNew()) queue.note(key, true);
    // The broker is asked first, since deliveries move from it to the table and never back.
    // Where new forwards are expected, it is asked beside the query, to save a round trip.
    const asking = expectsNew && keepsOrder ? brokerHasDeliveries() : undefined;
    const due = await advance();
    for (const { key } of due) queue.note(key);
    const wanted = queue.wanted();
    if (wanted.length === 0) return false;

    const followsBroker = keepsOrder && (await (asking ?? brokerHasDeliveries()));
    const mustWait = ({ late, mayWait, followsPending }: PendingForward) =>
      late === null && mayWait && (followsPending || followsBroker);
    const found = new Map(wanted.map(({ key }) => [key, [] as PendingForward[]]));
    for (const forward of await findPending(db, target, wanted))
      found.get(forward.key)?.push(forward);
    const loads = wanted.map(({ key, limit }) => {
      const forwards = found.get(key) ?? [];
      const stop = forwards.findIndex((forward) => !forward.isDue || mustWait(forward));
      // A forward that is backing off comes back by way of the cursor.
      const waits = forwards[stop]?.isDue ?? false;
      const hasMore = stop === -1 ? forwards.length === limit : waits;
      return { key, forwards: stop === -1 ? forwards : forwards.slice(0, stop), hasMore, waits };
    });

    const ids = loads.flatMap(({ forwards }) => forwards.map(({ id }) => id));
    const room = { eachBytes: MAX_LOADED_BODY_BYTES, totalBytes: MAX_LOADED_BYTES - loadedBytes };
    const contents = new Map(
      (ids.length > 0 ? await readContents(db, ids, room) : []).map((content) => [
        content.id,
        content,
      ]),
    );
    for (const { body } of contents.values()) loadedBytes += body?.length ?? 0;
    for (const { key, forwards, hasMore } of loads) {
      const whole = forwards.flatMap((forward) => {
        const content = contents.get(forward.id);
        return content ? Object.assign(forward, content) : [];
      });
      queue.load(key, whole, hasMore);
    }
    return loads.some(({ waits }) => waits);
  }

  return {
    load,
    /** Makes the next load look at every due forward again. */
    restart,
    /** Whether the table has more for which the queue has room. */
    hasMore: () => areSorted && isBehind && queue.size() <= MAX_LOADED / 2,
    /** Frees the body of a forward that was posted or let go. */
    release(forward: Forward): void {
      loadedBytes -= forward.body?.length ?? 0;
      forward.body = null;
    },
  };
}
