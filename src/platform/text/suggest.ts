import { distance } from 'fastest-levenshtein';

const squeeze = (word: string) => word.toLowerCase().replace(/[-_ ]/g, '');

/** The known word that `typed` most likely meant, if any is close. */
export function closestWord(typed: string, known: readonly string[]): string | undefined {
  const word = squeeze(typed);
  const [best] = known
    .map((candidate) => ({ candidate, edits: distance(word, squeeze(candidate)) }))
    .filter(
      ({ candidate, edits }) =>
        edits <= Math.max(2, word.length / 3) ||
        (word.length >= 4 && squeeze(candidate).startsWith(word)),
    )
    .sort((a, b) => a.edits - b.edits);
  return best?.candidate;
}

export function suggest(typed: string, known: readonly string[]): string {
  const word = closestWord(typed, known);
  return word === undefined ? `Use one of: ${known.join(', ')}.` : `Did you mean "${word}"?`;
}
