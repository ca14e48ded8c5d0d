import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { CallWrite } from '../../../contracts/calls.js';
import { noteActivities } from '../../../core/state/tables/threads.js';
import { drained } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { describeError, UsageError } from '../../../platform/errors.js';
import { isRefusal, RateLimitedError } from '../../../platform/github/errors.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import { countWrite } from '../../../platform/github/write-limits.js';
import { joinErrors } from '../../../platform/hedge.js';
import { listen } from '../../../platform/postgres/listen.js';
import { createSleeper } from '../../../platform/sleeper.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import type { Window } from '../../../runtime/windows/window.js';
import { keepLease } from '../../../sdk/lease.js';
import { appendWrite } from '../calls/store/recording.js';
import { learnAppLogin } from '../registry/app-login.js';
import type { BotWriterSettings } from '../settings.js';
import { KINDS } from '../subjects/kinds.js';
import { findSubject, repositoryScope } from '../subjects/subject.js';
import { collectWrites, refusedUnsent } from './record.js';
import { expectEvents } from './store/expected-events.js';
import {
  endWish,
  extendWriteLease,
  findDueWish,
  isStillAllowed,
  leaseRepository,
  noteWritten,
  pauseWishes,
  postponeWish,
  refuseWish,
  saveSent,
  wakeForWish,
  type DueWish,
  type WriteLease,
} from './store/sending.js';
import { WISHES_CHANNEL } from './store/wishes.js';
import { Lapsed, Postponed } from './write.js';
import { whyForbidden, WRITES } from './writes.js';

/** For timers, and notifications that are missed. */
const POLL_MS = SECOND;
const REFUSAL_FIX = 'Check with `hookwarden doctor` that the App has the permissions of the bot';

export type WriteCounts = Record<'written' | 'refused' | 'failed', number>;

interface Writer {
  services: Services;
  settings: BotWriterSettings;
  log: Logger;
  count: (name: keyof WriteCounts) => void;
  /** Has the loop look again after this long. */
  wakeIn: (ms: number) => void;
}

async function send(
  { services, count }: Writer,
  wish: DueWish,
  signal: AbortSignal,
  writes: CallWrite[],
): Promise<void> {
  const { db, config, github } = services;
  const subject = await findSubject(db, KINDS[wish.kind], wish);
  if (!subject || !wish.isInScope) {
    // So that it wishes anew if the repository comes back.
    await wakeForWish(db, wish);
    throw new Lapsed();
  }
  const bot = { name: wish.bot, permissions: wish.permissions };
  const forbidden = whyForbidden(bot, wish.kind, wish.value.field);
  if (forbidden !== undefined || github?.kind !== 'app')
    throw new UsageError(forbidden ?? 'Wishes need a GitHub App.');
  const only = { permissions: bot.permissions, repositoryIds: [subject.repositoryId] };
  let left = 0;
  const octokit = github.as(
    { ...repositoryScope(subject), only },
    {
      priority: 'essential',
      signal,
      async beforeWrite(name) {
        if (!(await isStillAllowed(db, wish)))
          throw new Postponed('Its bot has just been changed', 0);
        await countWrite(db, name, config.settings.github.writeLimits, wish.isSweep);
        await noteWritten(db, wish);
        // Or an answer that comes before the write's event would pass it off as a person's.
        if (subject.number !== null)
          await noteActivities(db, [{ ...subject, at: new Date().toISOString(), person: null }]);
        count('written');
        left++;
      },
    },
  );
  collectWrites(octokit, wish.value, writes, () => left > writes.length);
  const { rest } = octokit;
  await WRITES[wish.value.field].send({
    ...{
      db,
      config,
      github: () => Promise.resolve(github),
      repository: subject,
      isSweep: wish.isSweep,
    },
    ...{ subject, bot, wish, rest, at: repositoryParameters(subject.repository) },
    value: wish.value.value as never,
    sent: wish.sent as null,
    save: (sent) => saveSent(db, wish, sent),
    expect: (...events) => expectEvents(db, subject, bot.name, events),
    appLogin: wish.appLogin ?? (await learnAppLogin(db, github)),
  });
}

/** Only a failure of PostgreSQL is thrown. */
async function settle(writer: Writer, wish: DueWish, signal: AbortSignal): Promise<void> {
  const {
    services: { db },
    log,
    count,
    wakeIn,
  } = writer;
  const writes: CallWrite[] = [];
  try {
    await send(writer, wish, signal, writes).finally(async () => {
      for (const write of writes) await appendWrite(db, wish.callId, write);
    });
  } catch (error) {
    if (error instanceof Lapsed) return endWish(db, wish, false);
    if (error instanceof RateLimitedError) {
      await pauseWishes(db, wish, error.retryAfterMs);
      wakeIn(error.retryAfterMs);
      return;
    }
    if (error instanceof Postponed) {
      await postponeWish(db, wish, error.message, error.waitMs);
      wakeIn(error.waitMs);
      return;
    }
    const { field, key } = wish.value;
    const status = isRefusal(error) ? error.status : null;
    const isRefused = error instanceof UsageError || (status !== null && status !== 401);
    const message =
      describeError(error) + (status === 403 || status === 404 ? `. ${REFUSAL_FIX}` : '');
    if (isRefused && writes.at(-1)?.error == null)
      await appendWrite(db, wish.callId, refusedUnsent(wish.value, message));
    count(isRefused ? 'refused' : 'failed');
    log.warn(
      { bot: wish.bot, kind: wish.kind, subject_id: wish.id, field, status },
      'a wish could not be written',
    );
    return isRefused
      ? refuseWish(db, wish, { field, key, status, message })
      : postponeWish(db, wish, message);
  }
  await endWish(db, wish, true);
}

/** A write that has begun is finished, unless the lease is lost. */
async function sendNext(writer: Writer, held: WriteLease): Promise<void> {
  const {
    services: { db },
    settings: { lease: leaseMs },
  } = writer;
  const lost = new AbortController();
  const renew = async () => {
    if (await extendWriteLease(db, held, leaseMs)) return { leaseMs };
    throw new Error('Another process has taken over.');
  };
  const lease = keepLease(leaseMs, renew, SECOND, (reason) => lost.abort(reason));
  try {
    const wish = await findDueWish(db, held);
    if (wish) await settle(writer, wish, lost.signal);
  } finally {
    lease.end();
    await extendWriteLease(db, held, 0);
  }
}

/** Sends the wishes that are due until the deadline, to several repositories at once. */
export async function writeWishes(
  step: StepContext,
  services: Services,
  settings: BotWriterSettings,
  { deadlineMs }: Pick<Window, 'deadlineMs'>,
): Promise<WriteCounts> {
  const counts = (step.savedProgress ?? { written: 0, refused: 0, failed: 0 }) as WriteCounts;
  const ended = new AbortController();
  const signal = AbortSignal.any([step.signal, ended.signal]);
  const { wake, sleep } = createSleeper(signal);
  const writer: Writer = {
    services,
    settings,
    log: step.log,
    count(name) {
      counts[name]++;
      step.saveProgress(counts);
    },
    wakeIn(ms) {
      if (ms < POLL_MS) setTimeout(wake, ms + 5).unref();
    },
  };
  void listen(services.config.env.DATABASE_URL, WISHES_CHANNEL, signal, wake);
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  try {
    do {
      const held =
        running.size < settings.concurrency &&
        (await leaseRepository(services.db, randomUUID(), settings.lease));
      if (!held) {
        await sleep(Math.min(POLL_MS, deadlineMs - Date.now()));
        continue;
      }
      const sending: Promise<void> = sendNext(writer, held)
        .catch((error: unknown) => void errors.push(error))
        .finally(() => {
          running.delete(sending);
          wake();
        });
      running.add(sending);
    } while (!signal.aborted && errors.length === 0 && Date.now() < deadlineMs);
  } finally {
    ended.abort();
    await drained(
      Promise.all(running).then(() => undefined),
      step.signal,
    );
  }
  if (errors.length > 0) throw joinErrors(errors);
  return counts;
}
