import type { Inquiry } from '../../../../core/feature.js';
import { describeRefusal } from '../rules/refusal.js';
import { createStateReader } from './states.js';

/** Its checks and reviews, and what `bot` would find missing. */
export async function explainState(
  inquiry: Inquiry,
  id: string,
  bot: string | undefined,
): Promise<string[]> {
  const why: string[] = [];
  const [state] = await createStateReader(inquiry)([id]);
  if (!state) return why;
  const checks = state.checks.map(
    ({ name, status, conclusion }) => `${name} ${conclusion ?? status}`,
  );
  const verdictOf = ({ author, state }: { author: string | null; state: string | null }) =>
    `${author ?? 'a deleted account'} ${String(state)}`;
  if (checks.length > 0) why.push(`Checks: ${checks.join(', ')}.`);
  if (state.reviews.length > 0) why.push(`Reviews: ${state.reviews.map(verdictOf).join(', ')}.`);
  for (const review of state.otherReviews)
    why.push(`This review does not count, since ${review.reason}: ${verdictOf(review)}.`);

  if (bot === undefined) return why;
  if (state.syncRefusal !== null)
    why.push(`bot-sync could not ask about it. ${describeRefusal(state.syncRefusal, bot)}`);
  if (!state.complete)
    why.push(
      'Some of what is known of it may be missing or wrong, so the bots get `complete: false`. With credentials, bot-sync asks GitHub.',
    );
  return why;
}
