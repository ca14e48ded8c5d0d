import type { Octokit } from '@octokit/rest';
import type { BotEvent } from '../../../contracts/bots.js';
import type { SubjectKindName } from '../../../contracts/subjects.js';
import type { AdminParts, Inquiry } from '../../../core/feature.js';
import type { Changes } from '../../../core/state/changes.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Wake } from '../queue/rules/wake.js';

export type StateParts = Pick<AdminParts, 'db' | 'config' | 'github'>;

/** What the state of every kind has. */
export interface Whole {
  complete: boolean;
}

export interface SubjectState<State = Whole> {
  /** What a bot is given. */
  state: State;
  /** What a bot could have changed of it, without ids and times. It tells whether a bot goes in circles. */
  essence(): unknown;
  /** All that GitHub says of it. A merge goes ahead only if this is what its bot saw. */
  decisive: unknown;
  headSha: string | null;
  /** It has a gap that will close with no event. */
  hasPassingGap: boolean;
  /** It has a gap for which bot-sync must be told to call `refresh`. */
  needsLookUp?: boolean;
}

/** What a kind needs to ask GitHub about one subject, for the bot `askedBy` if there is one. */
export interface Asking {
  rest: Octokit['rest'];
  at: { owner: string; repo: string };
  id: string;
  askedBy?: string;
  /** `wakeBots`, which imports the kinds. */
  wake: (sql: Sql, wake: Wake) => Promise<void>;
}

/** A kind of thing that bots are called with. `kinds.ts` lists them. */
export interface SubjectKind<State = Whole> {
  name: SubjectKindName;
  /** Its table, and SQL for that table's row `s`. */
  table: string;
  /** Once this no longer holds, it retires. */
  isOpen: string;
  /** As people name it, after its repository's name: `#42`. */
  label: string;
  /** An array of each `earlyAs` that means it. */
  aliases?: string;

  /** The columns of its `Subject`. */
  facts: string;
  /** A bot needs one of these to write its labels and comments. */
  writePermissions?: readonly string[];
  /** What the App needs for it, beyond `metadata`. */
  needs: { permissions: Record<string, string>; events: string[] };
  /** Its kind in `why`, if that is another word. */
  explainedAs?: string;
  /** Whether a new bot starts with the open ones, and whether they come back daily. */
  isSwept: boolean;
  isResynced: boolean;
  /** Whether the option `wakeOn` narrows what wakes it. */
  obeysWakeOn?: boolean;
  /** SQL for the row `s`: whether GitHub must be asked. bot-sync then calls `refresh`. */
  hasGap?: string;

  wakesOf(delivery: ParsedDelivery): Wake[];
  wakesOfChanges?(changes: Changes): Wake[];
  /** The part of its state that comes from what woke it. */
  ofEvents?(events: BotEvent[]): Partial<State>;
  /** The ids that each `target` of its wakes stands for. */
  find?(sql: Sql, targets: object[]): Promise<string[][]>;
  /** What it returns is called after each claim, and gives the states by id. */
  createReader(parts: StateParts): (ids: string[]) => Promise<Map<string, SubjectState<State>>>;
  /** Asks GitHub, stores the answer, and gives the state. */
  refresh(parts: StateParts, asking: Asking): Promise<SubjectState<State> | undefined>;
  /** Adds its state to `why`. */
  explain?(inquiry: Inquiry, id: string, bot: string | undefined): Promise<string[]>;
}
