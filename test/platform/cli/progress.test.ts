import { expect, test } from 'vitest';
import { openProgress } from '../../../src/platform/cli/progress.js';

function written(isTTY, ...shown) {
  const writes = [];
  const progress = openProgress({ isTTY, columns: 40, write: (text) => writes.push(text) });
  for (const words of shown) progress.show(words, 0.5);
  progress.clear();
  return writes;
}

test('a terminal gets a bar that fits its width, and is left clean', () => {
  expect(written(true, '1 of 2 repositories')).toEqual([
    '\r\u001b[2K[##########----------] 50% 1 of 2 repos',
    '\r\u001b[2K',
  ]);
});

test('a pipe gets plain lines, with no repeat and no control character', () => {
  expect(written(false, 'a\u001b', 'a\u001b')).toEqual(['50% a\\u001b\n']);
});
