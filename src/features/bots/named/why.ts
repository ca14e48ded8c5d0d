import type { Inquiry } from '../../../core/feature.js';
import { sentence, type Explanation } from '../../../core/why/explanation.js';
import { externalStep, relative } from '../../../core/why/timing.js';
import { readWork } from './store/queue.js';
import { readStates } from './store/state.js';

/** Adds a pull request's checks and reviews, and where it stands with each named bot. */
export async function addBots(
  { db, context: { nowMs } }: Inquiry,
  answer: Explanation,
): Promise<void> {
  const state =
    answer.kind === 'pull_request' &&
    answer.id !== null &&
    (await readStates(db, [answer.id], null)).get(answer.id);
  if (!state) return;
  const checks = state.checks.map(
    ({ name, status, conclusion }) => `${String(name)} ${String(conclusion ?? status)}`,
  );
  const reviews = state.reviews.map(({ author, state }) => `${String(author)} ${String(state)}`);
  if (checks.length > 0) answer.why.push(`Checks: ${checks.join(', ')}.`);
  if (reviews.length > 0) answer.why.push(`Reviews: ${reviews.join(', ')}.`);

  const rows = await readWork(db, state.pullRequest.id);
  if (rows.length > 0 && !state.complete)
    answer.why.push(
      'Some of its checks or reviews may be missing, so the bots get `complete: false`. With credentials, bot-sync asks GitHub for them.',
    );
  for (const { bot, paused, dueAt, isRunning, failures, note, lastError, handledAt } of rows) {
    const when = handledAt ? ` ${relative(handledAt, nowMs)}` : '';
    if (failures > 0)
      answer.why.push(
        sentence(
          `${bot} has failed on it (${failures} in a row): ${lastError ?? 'its lease ran out'}`,
        ),
      );
    else if (handledAt)
      answer.why.push(sentence(`${bot} handled it${when}${note === null ? '' : `: ${note}`}`));
    if (dueAt === null) continue;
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
