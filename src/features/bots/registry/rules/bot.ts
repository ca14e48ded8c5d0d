import type { BotItem, Commands } from '../../../../contracts/bots.js';

export type Bot = Pick<
  BotItem,
  | 'name'
  | 'paused'
  | 'dryRun'
  | 'permissions'
  | 'allowedRepositories'
  | 'repositories'
  | 'on'
  | 'wakeOn'
  | 'onePerRepository'
> & { commands: Commands };

export interface Schedule {
  cron: string;
  timezone: string;
}

export interface StoredBot
  extends Bot, Pick<BotItem, 'waitingSince' | 'lastError' | 'lastContactAt' | 'lastSuccessAt'> {
  /** When it was added or last resumed. */
  activeSince: Date;
  failedInARow: number;
  failingSince: Date | null;
  /** A subject on which it keeps waking itself. */
  looping: string | null;
  /** The repository of its oldest work, if only a process that has stopped takes that. */
  unserved: string | null;
  /** What keeps one of its subjects from being handled, and since when that is a look-up which fails. */
  problem: { text: string; delayedSinceMs: number | null } | null;
  oldestWish: { sinceMs: number; error: string | null; isLimited: boolean | null } | null;
  refusal: string | null;
}
