import type { BotItem } from '../../../../contracts/bots.js';

export type Bot = Pick<
  BotItem,
  | 'name'
  | 'paused'
  | 'permissions'
  | 'allowedRepositories'
  | 'repositories'
  | 'wakeOn'
  | 'onePerRepository'
>;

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
}
