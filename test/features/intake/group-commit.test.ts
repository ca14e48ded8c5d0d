import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createGroupCommit } from '../../../src/features/intake/group-commit.js';
import { waitFor } from '../../support/wait.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

function heldWrites() {
  const writes = [];
  const commit = createGroupCommit(
    (batch) =>
      new Promise((resolve, reject) =>
        writes.push({ ids: batch.map(({ id }) => id), resolve, reject }),
      ),
  );
  return { writes, add: (id, bytes = 1) => commit({ id, body: Buffer.alloc(bytes) }) };
}

it('writes together what came during a write, but not what was withdrawn', async () => {
  const { writes, add } = heldWrites();
  const first = add('a');
  await waitFor(() => writes.length === 1);
  const [c, d, e] = [add('c'), add('d'), add('e')];
  d.withdraw();
  writes[0].resolve();
  await first.committed;
  await waitFor(() => writes.length === 2);
  expect(writes.map(({ ids }) => ids)).toEqual([['a'], ['c', 'e']]);

  writes[1].reject(new Error('no commit'));
  await expect(Promise.any([c.committed, e.committed])).rejects.toThrow(AggregateError);
});

it('lets a small body pass large ones', async () => {
  const { writes, add } = heldWrites();
  for (const id of ['x', 'y', 'z']) add(id, 5_000_000);
  add('small');
  await expect.poll(() => writes.map(({ ids }) => ids)).toEqual([['x'], ['small']]);
});

it('starts a second write beside one that is slow', async () => {
  const { writes, add } = heldWrites();
  add('a');
  await waitFor(() => writes.length === 1);
  vi.advanceTimersByTime(51);
  add('b');
  await expect.poll(() => writes.map(({ ids }) => ids)).toEqual([['a'], ['b']]);
});
