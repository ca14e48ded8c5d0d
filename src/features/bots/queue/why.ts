import { hasCommands } from '../../../contracts/subjects.js';
import type { Explanation } from '../../../contracts/why.js';
import type { Inquiry } from '../../../core/feature.js';
import { sentence } from '../../../core/why/explanation.js';
import { externalStep, relative } from '../../../core/why/timing.js';
import { shellWord } from '../../../platform/text/shell-word.js';
import { readThreads } from '../commands/commands.js';
import { judgeCommands } from '../commands/rules/commands.js';
import { blockedByPause } from '../registry/rules/words.js';
import { kindExplainedAs } from '../subjects/kinds.js';
import { findRefusedLookUp } from '../subjects/look-ups/look-ups.js';
import { describeRefusal } from '../subjects/rules/refusal.js';
import { addWishes } from '../writes/why.js';
import { findWhyInactive, readWork } from './store/queue.js';

/** Adds a subject's state, and where it stands with each bot. */
export async function addBots(inquiry: Inquiry, answer: Explanation): Promise<void> {
  const { db, config, context } = inquiry;
  const { nowMs } = context;
  const kind = kindExplainedAs(answer.kind);
  if (!kind || answer.id === null) return;
  const rows = await readWork(db, kind.name, answer.id);
  answer.why.push(...((await kind.explain?.(inquiry, answer.id, rows[0]?.bot)) ?? []));
  const refused = await findRefusedLookUp(db, { kind: kind.name, id: answer.id });
  if (refused)
    answer.why.push(
      `bot-sync could not ask about it. ${describeRefusal(refused.reason, refused.bot)}`,
    );
  const inactive = await findWhyInactive(db, kind.name, answer.id);
  if (inactive !== null)
    answer.why.push(`No bot is called with it, since its repository ${inactive}.`);
  await addWishes(
    inquiry,
    answer,
    { kind: kind.name, id: answer.id },
    rows.flatMap(({ bot, paused }) => (paused ? bot : [])),
  );
  if (rows[0])
    answer.commands.push({
      command: `hookwarden bots log --subject ${shellWord(rows[0].subject)}`,
      does: 'Shows what each bot was given and did.',
    });
  for (const row of rows) {
    const { bot, paused, dueAt, isRunning, failures, note, lastError, handledAt, limitedUntil } =
      row;
    const when = handledAt ? ` ${relative(handledAt, nowMs)}` : '';
    if (failures > 0)
      answer.why.push(
        sentence(`${bot} has failed on it (${failures} in a row): ${String(lastError)}`),
      );
    else if (handledAt)
      answer.why.push(sentence(`${bot} handled it${when}${note === null ? '' : `: ${note}`}`));
    if (row.problem !== null)
      answer.why.push(sentence(`${bot} cannot handle it yet. ${row.problem}`));
    if (Object.keys(row.commands).length > 0 && hasCommands(kind.name))
      for (const { comments, author } of await readThreads(inquiry, bot, kind.name, [answer.id]))
        for (const words of judgeCommands(comments, row.commands, author).leftOut)
          answer.why.push(`${bot} is not given ${words}.`);
    if (row.isGivenUp)
      answer.why.push(
        `${bot} gave up on it${when}, since it is closed. \`hookwarden bots wake ${bot} ${shellWord(row.subject)}\` tries again.`,
      );
    if (!row.isAllowed) answer.why.push(`Its repository has left the scope of ${bot}.`);
    if (row.selfWakes >= config.settings.bots.maxSelfWakes)
      answer.why.push(
        `${bot} has woken itself on it ${row.selfWakes} times in a row, so it is slowed.`,
      );
    if (limitedUntil)
      answer.why.push(
        `${bot} met a rate limit of GitHub's, which ends ${relative(limitedUntil, nowMs)}.`,
      );
    if (dueAt === null || inactive !== null || !row.isAllowed) continue;
    const what = `${bot} is called with it.`;
    if (isRunning)
      answer.next.push(externalStep(`${bot} finishes with it.`, 'Its handler is running now.'));
    else if (paused) answer.next.push(blockedByPause(what, bot));
    else if (dueAt.getTime() <= nowMs)
      answer.next.push(
        externalStep(
          what,
          `It was due ${relative(dueAt, nowMs)}, and waits for the bot to claim it.`,
        ),
      );
    else
      answer.next.push(
        externalStep(
          what,
          `Due ${relative(dueAt, nowMs)}${failures > 0 ? ', after its backoff' : ', or at an earlier event'}.`,
          dueAt.getTime(),
        ),
      );
  }
}
