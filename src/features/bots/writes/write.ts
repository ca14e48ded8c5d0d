import { Octokit } from '@octokit/rest';
import type { Wish } from '../../../contracts/wishes.js';
import { isRefusal, RateLimitedError } from '../../../platform/github/errors.js';
import type { Access } from '../reads/read.js';
import type { Bot } from '../registry/rules/bot.js';
import type { SubjectKind } from '../subjects/kind.js';
import type { Subject } from '../subjects/subject.js';
import type { DueWish } from './store/sending.js';

export interface WriteContext<Value, Sent = never> extends Access {
  subject: Subject;
  bot: Pick<Bot, 'name' | 'permissions'>;
  wish: DueWish;
  value: Value;
  /** What the last write of this wish has saved. */
  sent: Sent | null;
  save: (sent: unknown) => Promise<void>;
  /** It has the bot's own permissions, and each write is paced. */
  rest: Octokit['rest'];
  at: { owner: string; repo: string };
  appLogin: string;
  /** Call it before a write, with the events that this will cause, so that they do not wake the bot. */
  expect: (...events: string[]) => Promise<void>;
}

export interface PreviewContext<Value> {
  subject: Subject;
  bot: string;
  key: string;
  value: Value;
}

/** The path is under that of the repository. */
export type Preview = [method: string, path: string, body?: object];

/** One field of `want`. `writes.ts` lists them. */
export interface Write<Value = never, Sent = never> {
  /** A bot needs one of these, at the level `write`. */
  permissions(kind: SubjectKind): readonly string[];
  /** The field whose wishes this one's replace, if that is another. */
  replaces?: Wish['field'];
  /** Whether a wish that equals the last one is still compared with the subject. */
  repeats?: boolean;
  /** Sends what differs. It may run again after a crash at any point. */
  send(context: WriteContext<Value, Sent>): Promise<void>;
  /** For a dry run: the request that a bot which has written nothing yet would make, if any. */
  preview(context: PreviewContext<Value>): Preview | false;
}

/** The wish must wait, which is no failure. */
export class Postponed extends Error {
  readonly waitMs: number;

  constructor(reason: string, waitMs: number) {
    super(reason);
    this.waitMs = waitMs;
  }
}

/** The wish no longer applies. */
export class Lapsed extends Error {}

export const ownPermissions = ({ writePermissions = [] }: SubjectKind) => writePermissions;

export const issueOf = ({ at, subject }: Pick<WriteContext<unknown>, 'at' | 'subject'>) => ({
  ...at,
  issue_number: Number(subject.number),
});

/** Whether the write is known to have had no effect. After any other error, it may have. */
export const isUnsent = (error: unknown) =>
  isRefusal(error) || error instanceof RateLimitedError || error instanceof Postponed;
