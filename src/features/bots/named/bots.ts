import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { healthFinding, type HealthFinding } from '../../../core/alerts/rules/finding.js';
import type { HealthParts } from '../../../core/feature.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Database } from '../../../platform/postgres/database.js';
import type { BotAction, BotItem } from './rules/items.js';
import { stateOf } from './rules/state.js';
import {
  countWork,
  readBots,
  setPaused,
  setRunOptions,
  type Bot,
  type RunOptions,
} from './store/bots.js';
import { enqueueMissing, followScope, wakeAll } from './store/queue.js';

// What an operator can see of a bot, and do to it.

export const TOKEN_PREFIX = 'hwb_';
export const newToken = () => TOKEN_PREFIX + randomBytes(32).toString('base64url');

export function noSuchBot(name: string): never {
  throw new Problem(
    404,
    `No bot is named ${name}. \`hookwarden bots\` lists them, and \`hookwarden bots add\` adds one.`,
  );
}

async function judgeBots({ db, config }: HealthParts, name?: string) {
  return (await readBots(db, name)).map((bot) => ({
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
): Promise<BotItem> {
  await (action === 'wake'
    ? wakeAll(parts.db, name)
    : setPaused(parts.db, name, action === 'pause'));
  return getBot(parts, name);
}

/** Makes a bot's queue match its scope. Returns how many pull requests it lacked. */
export async function alignQueue(db: Database, name: string): Promise<number> {
  await followScope(db, name);
  return enqueueMissing(db, name);
}

/** What `bots.run` does first. `known` is the bot as it stands, if it exists. */
export async function registerBot(
  db: Database,
  name: string,
  known: Bot | undefined,
  given: RunOptions,
): Promise<void> {
  const allowed = known?.allowedRepositories ?? null;
  const options = { ...given, repositories: given.repositories ?? allowed };
  const isSame = known && isDeepStrictEqual({ ...known, ...options }, known);
  if (!isSame && !(await setRunOptions(db, name, options))) {
    throw new Problem(
      403,
      `${name} may work only on ${allowed?.join(', ') ?? 'some repositories'}. Narrow \`repositories\`, or remove the bot and add it with a wider scope.`,
    );
  }
  await alignQueue(db, name);
}

export async function botsHealth(parts: HealthParts): Promise<HealthFinding[]> {
  return (await judgeBots(parts)).map(({ name, state, detail }) =>
    healthFinding(
      `bot:${name}`,
      state === 'failing' || state === 'stalled'
        ? { level: 'degraded', summary: `The bot ${name} is ${state}`, detail }
        : undefined,
      state,
      `The bot ${name} ${state === 'paused' ? 'is paused' : 'works again'}.`,
    ),
  );
}
