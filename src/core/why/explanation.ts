import type { Explanation } from '../../contracts/why.js';

/** The part of an explanation that depends on the row's state. */
export type StateExplanation = Pick<Explanation, 'state' | 'why'> &
  Partial<Pick<Explanation, 'next' | 'commands'>>;

export function explained(
  about: Pick<Explanation, 'kind' | 'id' | 'subject' | 'url'>,
  { state, why, next = [], commands = [] }: StateExplanation,
): Explanation {
  return { ...about, state, why, next, commands };
}

export const titled = (name: string, title: string | null) =>
  title === null ? name : `${name}, "${title}"`;

/** Ends a stored reason or error, which may have a full stop of its own. */
export const sentence = (text: string) => `${text.replace(/\.$/, '')}.`;
