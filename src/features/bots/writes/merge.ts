import type { ReadName } from '../../../contracts/reads.js';
import type { Want } from '../../../contracts/wishes.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import { completeCommands } from '../commands/commands.js';
import { commandsDigest, digestOf } from '../queue/rules/given.js';
import { listComments } from '../reads/comments.js';
import { SubjectProblem } from '../reads/read.js';
import { makeRead } from '../reads/reads.js';
import { refreshSubject } from '../subjects/refresh.js';
import { requireNewestCall } from './state.js';
import { hurryOtherWork, wakeForWish } from './store/sending.js';
import { Lapsed, Postponed, type Write, type WriteContext } from './write.js';

type Context = WriteContext<NonNullable<Want['merge']>>;

/** Throws unless nothing has happened since the call, and nothing else is left to do first. */
async function requireTurn({ db, wish }: Context) {
  const call = await requireNewestCall(db, wish);
  if (call.isWoken) throw new Lapsed();
  const waitMs = await hurryOtherWork(db, wish);
  if (waitMs !== null) throw new Postponed('Other wishes and calls for it go first', waitMs);
  return call;
}

/** Asks GitHub for all that the call used. */
async function isStillAsSeen(
  context: Context,
  { given, usedReads }: Awaited<ReturnType<typeof requireTurn>>,
): Promise<boolean> {
  const { db, subject, bot } = context;
  const access = { ...context, isSweep: false };
  const state = await refreshSubject(access, subject, bot.name);
  if (!state?.state.complete || digestOf(state.decisive) !== given?.digest) return false;
  const reads = Object.entries(usedReads).map(
    ([key, digest]) => [...(JSON.parse(key) as [ReadName, never]), digest] as const,
  );
  // A dropped /hold may be another bot's command.
  const anyHasCommands =
    (await db.query(`SELECT FROM bots WHERE commands <> '{}' LIMIT 1`)).length > 0;
  if (anyHasCommands || reads.some(([name]) => name === 'comments'))
    await listComments(access, subject, bot.name);
  if (given.commands) {
    const commands = await completeCommands(access, bot.name, subject, given.commands.option);
    if (commandsDigest(commands) !== given.commands.digest) return false;
  }
  for (const [name, input, digest] of reads) {
    const present = await makeRead({ ...access, isForced: true }, name, input).then(
      digestOf,
      (error: unknown) => {
        if (error instanceof SubjectProblem || error instanceof Problem || isRefusal(error))
          return null;
        throw error;
      },
    );
    if (present !== digest) return false;
  }
  return true;
}

async function callAgain({ db, wish }: Context): Promise<never> {
  await wakeForWish(db, wish);
  throw new Lapsed();
}

export const mergeWrite: Write<Context['value']> = {
  permissions: () => ['contents'],
  repeats: true,
  preview: ({ subject: { state, number, headSha }, value }) =>
    state === 'open' && [
      'PUT',
      `pulls/${String(number)}/merge`,
      { sha: headSha, merge_method: value.method },
    ],
  async send(context) {
    const { rest, at, subject, wish, value, expect } = context;
    if (subject.state !== 'open') throw new Lapsed();
    const call = await requireTurn(context);
    if (
      wish.headSha === null ||
      subject.headSha !== wish.headSha ||
      !(await isStillAsSeen(context, call))
    )
      return callAgain(context);
    await requireTurn(context);
    await expect('closed');
    await rest.pulls
      .merge({
        ...at,
        pull_number: Number(subject.number),
        sha: wish.headSha,
        merge_method: value.method,
      })
      .catch((error: unknown) => {
        if (isRefusal(error, 409)) return callAgain(context);
        throw error;
      });
  },
};
