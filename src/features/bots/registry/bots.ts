import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import type { BotAction, BotItem } from '../../../contracts/bots.js';
import { healthFinding, type HealthFinding } from '../../../core/alerts/rules/finding.js';
import type { HealthParts } from '../../../core/feature.js';
import { MINUTE } from '../../../platform/duration.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Database } from '../../../platform/postgres/database.js';
import { enqueueMissing, followScope, wakeAll, wakeOne } from '../queue/store/queue.js';
import { locateSubject } from '../subjects/locate.js';
import { findRefusedLookUp } from '../subjects/look-ups/look-ups.js';
import { retryRefusedLookUps } from '../subjects/look-ups/store.js';
import { findRefusal, retryRefused } from '../subjects/pull-request/store/sync.js';
import { describeRefusal } from '../subjects/rules/refusal.js';
import { stateOf } from './rules/state.js';
import { changeAccess, changeBots, countWork, findBot, readBots, setPaused } from './store/bots.js';
import { findForbidden, register, uniteOptions, type RunOptions } from './store/registrations.js';

// What an operator can see of a bot, and do to it.

export const TOKEN_PREFIX = 'hwb_';
export const newToken = () => TOKEN_PREFIX + randomBytes(32).toString('base64url');

export function noSuchBot(name: string): never {
  throw new Problem(
    404,
    `No bot is named ${name}. \`hookwarden bots\` lists them, and \`hookwarden bots add\` adds one.`,
  );
}

export async function judgeBots({ db, config }: HealthParts, name?: string) {
  return (await readBots(db, config.settings.bots, name)).map((bot) => ({
    ...bot,
    ...stateOf(bot, config.settings.bots, Date.now()),
  }));
}

export async function listBots(parts: HealthParts, name?: string): Promise<BotItem[]> {
  return pMap(
    await judgeBots(parts, name),
    async (bot) => ({ ...bot, ...(await countWork(parts.db, bot.name)) }),
    { concurrency: 2 },
  );
}

export const getBot = async (parts: HealthParts, name: string) =>
  (await listBots(parts, name))[0] ?? noSuchBot(name);

export async function steerBot(
  parts: HealthParts,
  name: string,
  action: BotAction,
  subject?: string,
): Promise<BotItem> {
  if (subject !== undefined) {
    const { on, repositories } = await getBot(parts, name);
    if (!(await wakeOne(parts.db, name, await locateSubject(parts.db, subject))))
      throw new Problem(
        422,
        `${name} is not called with ${subject}. It takes ${on.join(', ')} in ${repositories?.join(', ') ?? 'all repositories'}, and \`hookwarden why\` says more.`,
      );
  } else if (action === 'wake') {
    await wakeAll(parts.db, name);
    await retryRefused(parts.db);
    await retryRefusedLookUps(parts.db);
  } else await setPaused(parts.db, name, action === 'pause');
  return getBot(parts, name);
}

/** Makes a bot's queue match its scope. Returns how many pull requests it lacked. */
export async function alignQueue(db: Database, name: string): Promise<number> {
  await followScope(db, name);
  return enqueueMissing(db, name);
}

/** What `bots.run` does first. */
export async function registerBot(
  { db, config }: HealthParts,
  name: string,
  options: RunOptions,
): Promise<void> {
  await changeBots(db, async (sql) => {
    await register(sql, name, options);
    const forbidden = await findForbidden(sql, name, options.repositories ?? []);
    if (forbidden.length > 0) {
      const allowed = (await findBot(sql, name))?.allowedRepositories?.join(', ');
      throw new Problem(
        403,
        `${name} may work only on ${String(allowed)}. Take ${forbidden.join(', ')} out of \`repositories\`, or widen its scope with \`hookwarden bots update\`.`,
      );
    }
    await uniteOptions(sql, name, config.settings.bots.optionsKeptFor);
  });
  await alignQueue(db, name);
}

/** A process that waits for work is in contact more often than this. */
const STOPPED_AFTER_MS = MINUTE;

/** Keeps its token, its queue and its steps. */
export async function updateBot(
  parts: HealthParts,
  name: string,
  access: Parameters<typeof changeAccess>[2],
): Promise<BotItem> {
  await changeBots(parts.db, async (sql) => {
    if (!(await changeAccess(sql, name, access))) noSuchBot(name);
    await uniteOptions(sql, name, STOPPED_AFTER_MS);
  });
  await alignQueue(parts.db, name);
  return getBot(parts, name);
}

export async function botsHealth(parts: HealthParts): Promise<HealthFinding[]> {
  const bots = await judgeBots(parts);
  if (bots.length === 0) return [];
  const refusal = (await findRefusal(parts.db)) ?? (await findRefusedLookUp(parts.db));
  const findings = bots.map(({ name, state, detail, dryRun }) =>
    healthFinding(
      `bot:${name}`,
      // Nothing waits for a dry run, which may be on a laptop that is shut.
      ['ok', 'paused', 'not-connected'].includes(state) || (dryRun && state === 'stalled')
        ? undefined
        : { level: 'degraded', summary: `The bot ${name} is ${state}`, detail },
      state,
      `The bot ${name} ${state === 'paused' ? 'is paused' : 'works again'}.`,
    ),
  );
  // No bot can have this name. The finding is withdrawn once the refusal has ended.
  if (!refusal) return findings;
  const problem = {
    level: 'degraded',
    summary: 'GitHub refuses to tell bot-sync what the bots are missing',
    detail: `${refusal.subject} stays incomplete. ${describeRefusal(refusal.reason, refusal.bot)}`,
  } as const;
  return [...findings, healthFinding('bot:*', problem, 'refused', '')];
}
