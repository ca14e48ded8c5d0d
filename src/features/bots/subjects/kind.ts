import type { Octokit } from '@octokit/rest';
import type { SubjectKindName } from '../../../contracts/bots.js';
import type { AdminParts, Inquiry } from '../../../core/feature.js';
import type { Changes } from '../../../core/state/changes.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Wake } from '../queue/rules/wake.js';

export type StateParts = Pick<AdminParts, 'db' | 'config' | 'github'>;

export interface SubjectState<State = object> {
  /** What a bot is given. */
  state: State;
  /** What a bot could have changed of it, without ids and times. It tells whether a bot goes in circles. */
  essence(): unknown;
  /** It has a gap that will close with no event. */
  hasPassingGap: boolean;
}

/** What a kind needs to ask GitHub about one subject, for the bot `askedBy`. */
export interface Asking {
  rest: Octokit['rest'];
  at: { owner: string; repo: string };
  id: string;
  askedBy: string;
}

/** A kind of thing that bots are called with. `kinds.ts` lists them. */
export interface SubjectKind<State = object> {
  name: SubjectKindName;
  /** Its table, and SQL for that table's row `s`. */
  table: string;
  /** While this holds, a new bot starts with it and it comes back daily. After that it retires. */
  isOpen: string;
  /** As people name it, after its repository's name: `#42`. */
  label: string;
  /** An array of each `earlyAs` that means it. */
  aliases?: string;

  wakesOf(delivery: ParsedDelivery): Wake[];
  wakesOfChanges(changes: Changes): Wake[];
  /** The ids that each `target` of its wakes stands for. */
  find(sql: Sql, targets: object[]): Promise<string[][]>;
  /** What it returns is called after each claim, and gives the states by id. */
  createReader(parts: StateParts): (ids: string[]) => Promise<Map<string, SubjectState<State>>>;
  /** Asks GitHub, stores the answer, and gives the state. */
  refresh(parts: StateParts, asking: Asking): Promise<State | undefined>;
  /** Adds its state to `why`. */
  explain?(inquiry: Inquiry, id: string, bot: string | undefined): Promise<string[]>;
}
