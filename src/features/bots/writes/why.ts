import type { Explanation } from '../../../contracts/why.js';
import type { Inquiry } from '../../../core/feature.js';
import { sentence } from '../../../core/why/explanation.js';
import { externalStep, relative } from '../../../core/why/timing.js';
import { blockedByPause } from '../registry/rules/words.js';
import type { SubjectKey } from '../subjects/subject.js';
import { readOpenWishes } from './store/wishes.js';

/** A subject's wishes that are refused, and those that wait. */
export async function addWishes(
  { db, context: { nowMs } }: Inquiry,
  answer: Explanation,
  { kind, id }: SubjectKey,
  paused: string[],
): Promise<void> {
  for (const { bot, name, dueAt, lastError, refusal } of await readOpenWishes(db, kind, id)) {
    if (refusal)
      answer.why.push(sentence(`The wish of ${bot} for ${name} was refused: ${refusal.message}`));
    if (dueAt === null) continue;
    const what = `bot-writer sends the wish of ${bot} for ${name}.`;
    const reason = lastError === null ? '' : ` ${sentence(lastError)}`;
    if (paused.includes(bot)) answer.next.push(blockedByPause(what, bot));
    else if (dueAt.getTime() <= nowMs)
      answer.next.push(externalStep(what, `It was due ${relative(dueAt, nowMs)}.${reason}`));
    else
      answer.next.push(
        externalStep(
          what,
          `Due ${relative(dueAt, nowMs)}.${reason || " It waits for GitHub's limits."}`,
          dueAt.getTime(),
        ),
      );
  }
}
