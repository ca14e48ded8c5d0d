import { EventEmitter } from 'node:events';
import type { BotClaim } from '../../../contracts/bots.js';
import type { AdminParts } from '../../../core/feature.js';
import { SECOND } from '../../../platform/duration.js';
import { listen } from '../../../platform/postgres/listen.js';
import { noSuchBot, registerBot } from '../registry/bots.js';
import {
  DEFAULT_OPTIONS,
  keepRegistered,
  type RunOptions,
} from '../registry/store/registrations.js';
import { KINDS } from '../subjects/kinds.js';
import { countSelfWakes } from './rules/self-wakes.js';
import { failLapsedClaims, noteContact, releaseClaim } from './store/claims.js';
import { BOTS_CHANNEL } from './store/enqueue.js';
import {
  findClaimant,
  leaseSubjects,
  recheckLater,
  renewLease,
  storeSelfWakes,
} from './store/leases.js';
import { readStepKeys } from './store/steps.js';

/** Timers and lapsed leases send no notification, and behind a transaction pooler nothing does. */
const POLL_MS = SECOND / 2;
const CONTACT_EVERY_MS = 5 * SECOND;
/** A bot that saw a gap which closes by itself is called again after this. */
const RECHECK_MS = 15 * SECOND;

interface ClaimRequest {
  limit: number;
  waitMs: number;
  /** Those of the process that asks, if it says. */
  options?: RunOptions;
}

/** Serves the claims of one server process. They wait in memory, and hold no connection meanwhile. */
export function createClaimer(parts: Pick<AdminParts, 'db' | 'config' | 'github'>) {
  const { db, config } = parts;
  const { lease: leaseMs, optionsKeptFor } = config.settings.bots;
  const closing = new AbortController();
  const news = new EventEmitter().setMaxListeners(0);
  const readers = Object.values(KINDS).map((kind) => ({
    kind: kind.name,
    read: kind.createReader(parts),
  }));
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

  async function leaseNow(name: string, { limit, options }: ClaimRequest) {
    let bot = (await findClaimant(db, name)) ?? noSuchBot(name);
    await keepInContact(name, options);
    if (bot.hasLapsed) {
      await failLapsedClaims(db, name, config.settings);
      bot = (await findClaimant(db, name)) ?? noSuchBot(name);
    }
    const turns = bot.hasAlone ? [!ranAlone.has(name), ranAlone.has(name)] : [false];
    ranAlone.delete(name);
    for (const alone of turns) {
      const request = { limit, leaseMs, repositories: options?.repositories ?? null, alone };
      const leased = await leaseSubjects(db, bot, request);
      if (leased.length === 0) continue;
      if (alone) ranAlone.add(name);
      return { bot, leased };
    }
    return { bot, leased: [] };
  }

  async function claimNow(name: string, request: ClaimRequest): Promise<BotClaim[]> {
    const { bot, leased } = await leaseNow(name, request);
    if (leased.length === 0) return [];
    const leasedAtMs = Date.now();
    // Read after the claim has committed: what is written from now on wakes the row again.
    const idsOf = (kind?: string) =>
      leased.flatMap((row) => (row.kind === (kind ?? row.kind) ? row.id : []));
    const [stepKeys, ...states] = await Promise.all([
      readStepKeys(db, name, idsOf()),
      ...readers.map(
        async ({ kind, read }) =>
          [kind, idsOf(kind).length > 0 ? await read(idsOf(kind)) : undefined] as const,
      ),
    ]);
    const statesOf = new Map(states);
    const ownLogins = [...config.settings.botLogins, ...(bot.appLogin ? [bot.appLogin] : [])];
    const hasWaited = Date.now() - leasedAtMs > leaseMs / 100;
    const claims: BotClaim[] = [];
    for (const row of leased) {
      const subject = statesOf.get(row.kind)?.get(row.id);
      if (!subject) continue;
      const held = { name, ...row };
      const claim = {
        ...subject.state,
        ...row,
        stepKeys: stepKeys.get(`${row.kind} ${row.id}`) ?? [],
        leaseMs,
        githubApiUrl: config.env.GITHUB_API_URL,
      };
      const selfWakes = countSelfWakes(row, subject, ownLogins);
      if (selfWakes) await storeSelfWakes(db, held, selfWakes);
      if (subject.hasPassingGap) await recheckLater(db, held, RECHECK_MS);
      // The bot counts its lease from this answer.
      if (hasWaited) await renewLease(db, held, leaseMs);
      claims.push(claim as typeof claim & BotClaim);
    }
    return claims;
  }

  return {
    close(): void {
      closing.abort();
      news.emit('news');
    },

    /** `left` aborts if the caller has gone. */
    async claim(name: string, request: ClaimRequest, left: AbortSignal): Promise<BotClaim[]> {
      const { waitMs } = request;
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
          const claims = await claimNow(name, request);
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
