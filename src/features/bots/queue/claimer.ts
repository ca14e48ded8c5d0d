import { EventEmitter, setMaxListeners } from 'node:events';
import type { BotClaim } from '../../../contracts/bots.js';
import type { AdminParts } from '../../../core/feature.js';
import { SECOND } from '../../../platform/duration.js';
import { listen } from '../../../platform/postgres/listen.js';
import { createSleeper } from '../../../platform/sleeper.js';
import { noSuchBot, registerBot } from '../registry/bots.js';
import {
  DEFAULT_OPTIONS,
  keepRegistered,
  type RunOptions,
} from '../registry/store/registrations.js';
import { createPreparer } from './prepare-claims.js';
import { failLapsedClaims, noteContact, releaseClaim } from './store/claims.js';
import { BOTS_CHANNEL } from './store/enqueue.js';
import { findClaimant, leaseSubjects } from './store/leases.js';

/** Timers and lapsed leases send no notification, and behind a transaction pooler nothing does. */
const POLL_MS = SECOND / 2;
const CONTACT_EVERY_MS = 5 * SECOND;
/** So that timers and sweeps get a turn under any load. */
const MAX_FRESH_IN_A_ROW = 9;

interface ClaimRequest {
  limit: number;
  waitMs: number;
  /** Those of the process that asks, if it says. */
  options?: RunOptions;
  version?: string;
}

/** Serves the claims of one server process. They wait in memory, and hold no connection meanwhile. */
export function createClaimer(parts: Pick<AdminParts, 'db' | 'config' | 'github'>) {
  const { db, config } = parts;
  const { lease: leaseMs, optionsKeptFor } = config.settings.bots;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const news = new EventEmitter().setMaxListeners(0);
  const prepareClaims = createPreparer(parts);
  const freshInARow = new Map<string, number>();
  const inContact = new Set<string>();
  /** The bots whose last claim ran alone. The others get a turn before the next such. */
  const ranAlone = new Set<string>();
  let listening: Promise<void> | undefined;

  async function keepInContact(name: string, options: RunOptions | undefined): Promise<void> {
    const key = JSON.stringify([name, options]);
    if (inContact.has(key)) return;
    await noteContact(db, name);
    if (!(await keepRegistered(db, name, options, optionsKeptFor)))
      await registerBot(parts, name, options ?? DEFAULT_OPTIONS);
    inContact.add(key);
    setTimeout(() => inContact.delete(key), CONTACT_EVERY_MS).unref();
  }

  async function claimNow(
    name: string,
    { limit, options, version }: ClaimRequest,
  ): Promise<BotClaim[]> {
    let bot = (await findClaimant(db, name)) ?? noSuchBot(name);
    await keepInContact(name, options);
    if (bot.hasLapsed) {
      await failLapsedClaims(db, name, config.settings);
      bot = (await findClaimant(db, name)) ?? noSuchBot(name);
    }
    const streak = freshInARow.get(name) ?? 0;
    const others =
      bot.hasFresh && streak < MAX_FRESH_IN_A_ROW
        ? (['fresh', 'any'] as const)
        : (['any'] as const);
    const alone = bot.hasAlone ? (['alone'] as const) : [];
    for (const rows of ranAlone.delete(name) ? [...others, ...alone] : [...alone, ...others]) {
      const request = {
        limit,
        leaseMs,
        repositories: options?.repositories ?? null,
        kinds: options?.on ?? bot.on,
        rows,
      };
      const leased = await leaseSubjects(db, bot, request);
      if (leased.length === 0) continue;
      if (rows === 'alone') ranAlone.add(name);
      freshInARow.set(name, rows === 'fresh' ? streak + 1 : 0);
      return prepareClaims(bot, leased, options?.commands ?? bot.commands, version);
    }
    return [];
  }

  return {
    close: () => closing.abort(),

    /** `left` aborts if the caller has gone. */
    async claim(name: string, request: ClaimRequest, left: AbortSignal): Promise<BotClaim[]> {
      const { waitMs } = request;
      const { DATABASE_URL: url } = config.env;
      if (url !== undefined && waitMs > 0)
        listening ??= listen(url, BOTS_CHANNEL, closing.signal, (bot) => news.emit('news', bot));
      const untilMs = Date.now() + waitMs;
      const { wake, sleep } = createSleeper(closing.signal);
      const onNews = (bot?: string) => (bot ?? name) === name && wake();
      news.on('news', onNews);
      try {
        while (!left.aborted) {
          const claims = await claimNow(name, request);
          if (left.aborted as boolean)
            for (const claim of claims) await releaseClaim(db, { name, ...claim });
          if (claims.length > 0 || Date.now() >= untilMs || closing.signal.aborted) return claims;
          await sleep(Math.min(POLL_MS, untilMs - Date.now()));
        }
        return [];
      } finally {
        news.off('news', onNews);
      }
    },
  };
}
