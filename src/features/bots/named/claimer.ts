import { EventEmitter } from 'node:events';
import { BOTS_CHANNEL } from '../../../core/bot-queue/store.js';
import type { AdminParts } from '../../../core/feature.js';
import { SECOND } from '../../../platform/duration.js';
import { listen } from '../../../platform/postgres/listen.js';
import { noSuchBot } from './bots.js';
import type { BotClaim } from './rules/items.js';
import { findBot } from './store/bots.js';
import { leasePullRequests, noteContact, recheckLater, releaseClaim } from './store/claims.js';
import { readStates } from './store/state.js';

/** Timers and lapsed leases send no notification, and behind a transaction pooler nothing does. */
const POLL_MS = SECOND / 2;
const CONTACT_EVERY_MS = 5 * SECOND;
/** A bot that saw a gap which closes by itself is called again after this. */
const RECHECK_MS = 15 * SECOND;

/** Serves the claims of one server process. They wait in memory, and hold no connection meanwhile. */
export function createClaimer({ db, config }: Pick<AdminParts, 'db' | 'config'>) {
  const { lease: leaseMs } = config.settings.bots;
  const closing = new AbortController();
  const news = new EventEmitter().setMaxListeners(0);
  const contactNotedMs = new Map<string, number>();
  let listening: Promise<void> | undefined;

  async function claimNow(name: string, limit: number): Promise<BotClaim[]> {
    const bot = (await findBot(db, name)) ?? noSuchBot(name);
    if (Date.now() - (contactNotedMs.get(name) ?? 0) > CONTACT_EVERY_MS) {
      contactNotedMs.set(name, Date.now());
      await noteContact(db, name);
    }
    const leased = await leasePullRequests(db, bot, limit, leaseMs);
    if (leased.length === 0) return [];
    // Read after the claim has committed: what is written from now on wakes the row again.
    const states = await readStates(
      db,
      leased.map(({ id }) => id),
      name,
    );
    const passing = leased.filter(({ id }) => states.get(id)?.hasPassingGap);
    await recheckLater(
      db,
      name,
      passing.map(({ id }) => id),
      RECHECK_MS,
    );
    return leased.flatMap((claim) => {
      const state = states.get(claim.id);
      return state ? { ...state, ...claim, leaseMs, githubApiUrl: config.env.GITHUB_API_URL } : [];
    });
  }

  return {
    close(): void {
      closing.abort();
      news.emit('news');
    },

    /** `left` aborts if the caller has gone. */
    async claim(
      name: string,
      { limit, waitMs }: { limit: number; waitMs: number },
      left: AbortSignal,
    ): Promise<BotClaim[]> {
      const { DATABASE_URL: url } = config.env;
      if (url !== undefined && waitMs > 0)
        listening ??= listen(url, BOTS_CHANNEL, closing.signal, (bot) => news.emit('news', bot));
      const untilMs = Date.now() + waitMs;
      let wake: () => void = () => undefined;
      const onNews = (bot?: string) => (bot ?? name) === name && wake();
      news.on('news', onNews);
      try {
        while (!left.aborted) {
          // Made before the claim, so that news during it is not missed.
          const woken = new Promise<void>((resolve) => (wake = resolve));
          const claims = await claimNow(name, limit);
          if (left.aborted as boolean)
            for (const claim of claims) await releaseClaim(db, { name, ...claim });
          if (claims.length > 0 || Date.now() >= untilMs || closing.signal.aborted) return claims;
          const timer = setTimeout(wake, Math.min(POLL_MS, untilMs - Date.now()));
          await woken;
          clearTimeout(timer);
        }
        return [];
      } finally {
        news.off('news', onNews);
      }
    },
  };
}
