import type { Octokit } from '@octokit/rest';
import type { SubjectKindName } from '../../../contracts/bots.js';
import type { ReadName } from '../../../contracts/reads.js';
import type { Wish } from '../../../contracts/wishes.js';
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
}

/** What a kind needs to ask GitHub about one subject, for the bot `askedBy` if there is one. */
export interface Asking {
  rest: Octokit['rest'];
  at: { owner: string; repo: string };
  id: string;
  askedBy?: string;
}

/** A kind of thing that bots are called with. `kinds.ts` lists them. */
export interface SubjectKind<State = Whole> {
  name: SubjectKindName;
  /** Its table, and SQL for that table's row `s`. */
  table: string;
  /** While this holds, a new bot starts with it and it comes back daily. After that it retires. */
  isOpen: string;
  /** As people name it, after its repository's name: `#42`. */
  label: string;
  /** An array of each `earlyAs` that means it. */
  aliases?: string;

  /** The columns of its `Subject`. */
  facts: string;
  reads: readonly ReadName[];
  wishes: readonly Wish['field'][];
  /** A bot needs one of these to write its labels and comments. */
  writePermissions: readonly string[];

  wakesOf(delivery: ParsedDelivery): Wake[];
  wakesOfChanges(changes: Changes): Wake[];
  /** The ids that each `target` of its wakes stands for. */
  find(sql: Sql, targets: object[]): Promise<string[][]>;
  /** What it returns is called after each claim, and gives the states by id. */
  createReader(parts: StateParts): (ids: string[]) => Promise<Map<string, SubjectState<State>>>;
  /** Asks GitHub, stores the answer, and gives the state. */
  refresh(parts: StateParts, asking: Asking): Promise<SubjectState<State> | undefined>;
  /** Adds its state to `why`. */
  explain?(inquiry: Inquiry, id: string, bot: string | undefined): Promise<string[]>;
}
