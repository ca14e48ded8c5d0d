import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLabels } from '../../../../src/features/bots/writes/rules/labels.js';
import { openWritingBots, WRITE } from '../../../support/writing-bots.js';

test("only what differs is sent, and other people's labels are left alone", async () => {
  const { pull, want, requests, touch } = await openWritingBots({ fields: { labels: ['Bug'] } });
  await want({ labels: ['area/docs', 'bug', 'x'] });
  await want({ labels: ['x', 'area/docs', 'bug'] });
  await want({});
  expect([pull.labels, requests()]).toEqual([['Bug', 'area/docs', 'x'], ['POST /issues/1/labels']]);

  // Taken off, it stays off. Put back, it is that person's.
  await touch(pull, { labels: ['Bug', 'area/docs'] }, 'unlabeled', { label: { name: 'x' } });
  await want({ labels: ['area/docs', 'x'] });
  expect(requests(WRITE)).toEqual([]);
  await touch(pull, { labels: ['Bug', 'area/docs', 'x'] }, 'labeled', { label: { name: 'x' } });
  await want({ labels: [] });
  expect([pull.labels, requests(WRITE)]).toEqual([
    ['Bug', 'x'],
    ['DELETE /issues/1/labels/area%2Fdocs'],
  ]);
});

test('a label stays while any bot wants it, and a write wakes only the other bots', async () => {
  const { pull, want, addBot, drain } = await openWritingBots();
  await addBot('other');
  await drain('other');
  await want({ labels: ['ready'] });
  expect([await drain(), await drain('other')]).toMatchObject([
    [],
    [{ events: [{ action: 'labeled' }] }],
  ]);
  await want({ labels: ['ready'] }, 'other');
  await want({ labels: [] });
  expect(pull.labels).toEqual(['ready']);
  await want({ labels: [] }, 'other');
  expect([pull.labels, (await drain()).length, await drain('other')]).toEqual([[], 1, []]);
});

test('addLabels and removeLabels act once, whoever set the label, and the newer wins', async () => {
  const { pull, want, wish, written, requests, stopWriter, startWriter } = await openWritingBots({
    fields: { labels: ['Hold'] },
  });
  await want({ addLabels: ['hold'] });
  await want({ removeLabels: ['hold', 'absent'] });
  expect([pull.labels, requests(WRITE)]).toEqual([[], ['DELETE /issues/1/labels/Hold']]);
  await stopWriter();
  await wish({ addLabels: ['a', 'b'], labels: ['old'] });
  await wish({ removeLabels: ['A'], labels: ['new'] });
  startWriter();
  await written();
  await want({ labels: [] });
  expect(pull.labels).toEqual(['b']);
  expect(requests(WRITE)).toHaveLength(3);
});

test('a label whose answer was lost is still the bot’s own', async () => {
  const { pull, want, github } = await openWritingBots();
  github.addFault({ method: 'POST', path: /labels$/, connection: 'drop', times: 1 });
  await want({ labels: ['x'] });
  expect(pull.labels).toEqual(['x']);
  await want({ labels: [] });
  expect(pull.labels).toEqual([]);
});

test('no list removes a label that the bot did not add, or that another wants', () => {
  const names = fc.subarray(['a', 'b', 'c']);
  const row = fc.record({
    bot: fc.constantFrom('bot', 'other'),
    name: fc.constantFrom('a', 'b', 'c'),
    isAdded: fc.boolean(),
    isSent: fc.boolean(),
  });
  const rows = fc.uniqueArray(row, { selector: ({ bot, name }) => bot + name });
  fc.assert(
    fc.property(names, names, rows, (wanted, labels, listed) => {
      const { add, remove } = diffLabels('bot', wanted, listed, { labels, expected: [] });
      expect(add.filter((name) => labels.includes(name) || !wanted.includes(name))).toEqual([]);
      for (const name of remove) {
        expect(wanted).not.toContain(name);
        expect(listed.filter((it) => it.name === name)).toMatchObject([
          { bot: 'bot', isAdded: true },
        ]);
      }
    }),
    { seed: 25 },
  );
});
