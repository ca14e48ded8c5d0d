import pMap from 'p-map';
import type { BotCommand, Commands } from '../../../contracts/bots.js';
import type { SubjectKindName } from '../../../contracts/subjects.js';
import type { HealthParts } from '../../../core/feature.js';
import { retentionOf } from '../../../core/retention.js';
import { withDeadline } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { hasCredentials } from '../../../platform/github/options.js';
import type { Services } from '../../../runtime/services.js';
import { fillCommentGap } from '../reads/comments.js';
import { findRole } from '../reads/permission.js';
import type { Access } from '../reads/read.js';
import type { StateParts } from '../subjects/kind.js';
import { KINDS } from '../subjects/kinds.js';
import { findSubject, type Subject } from '../subjects/subject.js';
import {
  isNamedIn,
  judgeCommands,
  roleOfAssociation,
  type CommandComment,
} from './rules/commands.js';
import {
  readCommandThreads,
  selectUnjudged,
  storeAuthorRole,
  type CommandThread,
} from './store.js';

/** A claim waits this long for its look-ups. They go on without it. */
const LOOK_UP_MS = 2 * SECOND;
const AT_ONCE = 8;

type Author = Pick<CommandComment, 'id' | 'author' | 'authorId' | 'association'>;

async function judgeAuthor(
  access: Access,
  { id, author, authorId, association }: Author,
): Promise<void> {
  const role = !hasCredentials(access.config.env)
    ? roleOfAssociation(association)
    : author === null
      ? 'deleted'
      : await findRole(access, { login: author, userId: authorId });
  await storeAuthorRole(access.db, id, role);
}

const unjudged = ({ comments }: CommandThread, option: Commands) =>
  comments.filter(({ role, commands }) => role === null && commands.some(isNamedIn(option)));

export const readThreads = (
  { db, config }: HealthParts,
  bot: string,
  kind: SubjectKindName,
  ids: string[],
) => readCommandThreads(db, bot, KINDS[kind], ids, retentionOf(config).retention);

/** Asks GitHub for whatever a subject's commands lack. */
export async function completeCommands(
  access: Access,
  bot: string,
  subject: Subject,
  option: Commands,
): Promise<BotCommand[]> {
  const read = async () => (await readThreads(access, bot, subject.kind, [subject.id]))[0];
  if (hasCredentials(access.config.env)) await fillCommentGap(access, subject, bot);
  const thread = await read();
  await pMap(thread ? unjudged(thread, option) : [], (comment) => judgeAuthor(access, comment), {
    concurrency: AT_ONCE,
  });
  return judgeCommands((await read())?.comments ?? [], option, subject.author).commands;
}

/** `hasGap` only where there are no credentials. With an `error`, the call must wait. */
export type ClaimCommands = { commands: BotCommand[]; hasGap: boolean } | { error: unknown };

/** The commands of some claims of one kind, by id. */
export async function readCommands(
  parts: StateParts,
  { bot, kind, option }: { bot: string; kind: SubjectKindName; option: Commands },
  rows: { id: string; isFresh: boolean }[],
): Promise<Map<string, ClaimCommands>> {
  const threads = await readThreads(
    parts,
    bot,
    kind,
    rows.map(({ id }) => id),
  );
  const canAsk = hasCredentials(parts.config.env);
  const untilMs = Date.now() + Math.min(LOOK_UP_MS, parts.config.settings.bots.lease / 3);

  async function commandsOf(thread: CommandThread): Promise<ClaimCommands> {
    const { id, comments, author } = thread;
    const hasGap = thread.hasGap && !canAsk;
    const lacksAny = (thread.hasGap && canAsk) || unjudged(thread, option).length > 0;
    const subject = lacksAny && (await findSubject(parts.db, KINDS[kind], { kind, id }));
    if (!subject) return { commands: judgeCommands(comments, option, author).commands, hasGap };
    if (Date.now() >= untilMs) return { error: new Error('GitHub has not been asked yet') };
    const access = {
      ...parts,
      repository: subject,
      isSweep: !rows.some((row) => row.id === id && row.isFresh),
    };
    return withDeadline(
      completeCommands(access, bot, subject, option),
      untilMs - Date.now(),
      'GitHub',
    ).then(
      (commands) => ({ commands, hasGap }),
      (error: unknown) => ({ error }),
    );
  }
  return new Map(
    await pMap(threads, async (thread) => [thread.id, await commandsOf(thread)] as const, {
      concurrency: AT_ONCE,
    }),
  );
}

/** So that a permission is that of the command's time, also for a bot that is down. Returns how many it judged. */
export async function judgeWaitingCommands({ db, config, github }: Services): Promise<number> {
  const judged = await pMap(
    await selectUnjudged(db, 100),
    (comment) =>
      judgeAuthor(
        { db, config, github: () => Promise.resolve(github), repository: comment, isSweep: true },
        comment,
      ).then(
        () => true,
        // The claim meets the same failure, and reports it.
        () => false,
      ),
    { concurrency: AT_ONCE },
  );
  return judged.filter(Boolean).length;
}
