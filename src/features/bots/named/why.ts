import type { Inquiry } from '../../../core/feature.js';
import { sentence, type Explanation } from '../../../core/why/explanation.js';
import { externalStep, relative } from '../../../core/why/timing.js';
import { describeRefusal } from './rules/state.js';
import { createStateReader } from './states.js';
import { findWhyInactive, readWork } from './store/queue.js';

/** Adds a pull request's checks and reviews, and where it stands with each named bot. */
export async function addBots(inquiry: Inquiry, answer: Explanation): Promise<void> {
  const { db, config, context } = inquiry;
  const { nowMs } = context;
  if (answer.kind !== 'pull_request' || answer.id === null) return;
  const [state] = await createStateReader(inquiry)([answer.id], null);
  if (!state) return;
  const checks = state.checks.map(
    ({ name, status, conclusion }) => `${String(name)} ${String(conclusion ?? status)}`,
  );
  const verdictOf = ({ author, state }: { author: string | null; state: string | null }) =>
    `${author ?? 'a deleted account'} ${String(state)}`;
  if (checks.length > 0) answer.why.push(`Checks: ${checks.join(', ')}.`);
  if (state.reviews.length > 0)
    answer.why.push(`Reviews: ${state.reviews.map(verdictOf).join(', ')}.`);
  for (const review of state.otherReviews)
    answer.why.push(`This review does not count, since ${review.reason}: ${verdictOf(review)}.`);

  const inactive = await findWhyInactive(db, state.pullRequest.repositoryId);
  if (inactive !== null)
    answer.why.push(`No bot is called with it, since its repository ${inactive}.`);
  const rows = await readWork(db, state.pullRequest.id);
  if (rows[0] && state.syncRefusal !== null)
    answer.why.push(
      `bot-sync could not ask about it. ${describeRefusal(state.syncRefusal, rows[0].bot)}`,
    );
  if (rows.length > 0 && !state.complete)
    answer.why.push(
      'Some of what is known of it may be missing or wrong, so the bots get `complete: false`. With credentials, bot-sync asks GitHub.',
    );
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
    if (row.isGivenUp)
      answer.why.push(
        `${bot} gave up on it${when}, since it is closed. \`hookwarden bots wake ${bot}\` tries again.`,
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
    else if (paused)
      answer.next.push({
        ...externalStep(
          what,
          `Nothing will happen: it is paused. Run \`hookwarden bots resume ${bot}\`.`,
        ),
        blocked: true,
      });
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
