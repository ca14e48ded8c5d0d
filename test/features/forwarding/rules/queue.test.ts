import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createSubjectQueue } from '../../../../src/features/forwarding/rules/queue.js';

const STEPS = ['arrive', 'load', 'take', 'accept', 'reject', 'record'];

it('gives each subject its forwards once, in order and one at a time, whatever the order of the steps', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...STEPS), fc.nat(5)), {
    maxLength: 200,
    size: 'max',
  });
  fc.assert(
    fc.property(steps, (plan) => {
      const queue = createSubjectQueue();
      const [all, underWay, unrecorded, accepted] = [[], [], [], []];
      const table = new Set();
      const end = (pick, isAccepted) => {
        for (const forward of underWay.splice(pick % underWay.length, 1)) {
          queue.finish(forward, !isAccepted);
          unrecorded.push([forward, isAccepted]);
          if (isAccepted) accepted.push(forward);
        }
      };
      const run = {
        arrive(pick) {
          const forward = { key: `s${pick % 3}`, place: all.length };
          all.push(forward);
          table.add(forward);
          queue.note(forward.key, pick > 2);
        },
        load() {
          for (const { key, limit } of queue.wanted()) {
            const found = [...table].filter((forward) => forward.key === key).slice(0, limit);
            queue.load(key, found, found.length === limit);
          }
        },
        take() {
          const forward = queue.take();
          if (!forward) return;
          expect(underWay.map(({ key }) => key)).not.toContain(forward.key);
          underWay.push(forward);
        },
        accept: (pick) => end(pick, true),
        reject: (pick) => end(pick, false),
        record() {
          for (const [forward, isAccepted] of unrecorded.splice(0)) {
            queue.recorded(forward);
            if (isAccepted) table.delete(forward);
            else queue.note(forward.key);
          }
        },
      };
      for (const [step, pick] of plan) run[step](pick);
      for (let round = 0; round < all.length + 2; round++)
        for (const step of ['load', 'take', 'accept', 'record']) run[step](0);
      const bySubject = (list) => list.toSorted((a, b) => a.key.localeCompare(b.key));
      expect(bySubject(accepted)).toEqual(bySubject(all));
      expect([queue.size(), queue.newSubjects()]).toEqual([0, 0]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
