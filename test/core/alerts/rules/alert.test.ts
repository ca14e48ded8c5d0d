import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateObservations } from '../../../../src/core/alerts/rules/alert.js';
import { alertMessage } from '../../../../src/core/alerts/rules/message.js';
import { fitQueue, queuedAlert } from '../../../../src/core/alerts/rules/queue.js';
import { DAY, HOUR } from '../../../../src/platform/duration.js';

const policy = { remindEvery: DAY, confirmations: 2, forgetAfter: DAY };
const lost = (observationId) => ({ state: 'lost', flaps: true, observationId });

/** Plays one observation each `stepMs`, where null is none, and gives the kind of alert that each raised. */
function play(results, stepMs = HOUR) {
  let known = [];
  const kinds = results.map((given, index) => {
    const own = typeof given === 'string' ? { state: given } : given;
    const observations = own === null ? [] : [{ subject: 's', text: '', ...own }];
    const result = evaluateObservations(known, observations, policy, new Date(index * stepMs));
    known = result.forgotten.length > 0 ? [] : result.changed.length > 0 ? result.changed : known;
    return result.alerts.map(({ kind }) => kind).join() || '-';
  });
  return kinds.join(' ');
}

test.each([
  ['a first ok is silent', ['ok', 'ok'], '- -'],
  ['each change alerts once', ['down', 'down', 'odd', 'ok', 'ok'], 'change - change recovery -'],
  [
    'a new severity is a change',
    ['down', { state: 'down', severity: 'critical' }],
    'change change',
  ],
  ['one network result is not believed', [lost(), 'ok', lost(), 'ok'], '- - - -'],
  ['two in a row are', [lost(), lost(), lost(), 'ok'], '- change - recovery'],
  ['unlike ones are not', [lost(), { state: 'slow', flaps: true }, lost()], '- - -'],
  ['a retry confirms nothing', [lost('a'), lost('a'), lost('b')], '- - change'],
  ['a flap does not repeat what is firing', ['down', lost(), 'down'], 'change - -'],
])('%s', (_name, results, kinds) => {
  expect(play(results)).toBe(kinds);
});

test.each([
  ['what keeps firing alerts daily', Array(5).fill('down'), 'change - reminder - reminder'],
  ['what stays well is not', Array(4).fill('ok'), '- - - -'],
  ['what is not checked is withdrawn once', ['down', null, null, null], 'change - withdrawal -'],
  ['a slow watcher gets its time', [{ state: 'down', nextInMs: DAY }, null, null], 'change - -'],
])('with a check every 12 h, %s', (_name, results, kinds) => {
  expect(play(results, DAY / 2)).toBe(kinds);
});

const alertOf = (subject, more) =>
  queuedAlert({ kind: 'change', subject, state: 'down', severity: 'warning', detail: '', ...more });

test('a queue stays bounded and in order, and accounts for every alert', () => {
  const batches = fc.array(fc.array(fc.constantFrom(...'abcdef')));
  const property = fc.property(batches, fc.integer({ min: 1, max: 9 }), (rounds, max) => {
    const newest = new Map();
    let [queue, raised, folded] = [[], 0, 0];
    for (const subjects of rounds) {
      const added = subjects.map((subject) => alertOf(subject, { place: ++raised }));
      for (const { alert } of added) newest.set(alert.subject, alert.place);
      const fitted = fitQueue([...queue, ...added], max, new Date(0));
      queue = fitted.queue;
      folded += fitted.folded;
      expect(queue.length).toBeLessThanOrEqual(max);
    }
    const places = queue.flatMap(({ alert }) => alert.place ?? []);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(queue.reduce((sum, entry) => sum + entry.folded, 0)).toBe(folded);
    expect(places.length + folded).toBe(raised);
    if (newest.size <= max) expect(places).toEqual(expect.arrayContaining([...newest.values()]));
  });
  fc.assert(property, { seed: 5 });
});

test('critical alerts are the last to lose their place', () => {
  const entries = [alertOf('a', { severity: 'critical' }), alertOf('b'), alertOf('c')];
  expect(fitQueue(entries, 2, new Date(0))).toMatchObject({
    queue: [{ alert: { subject: 'a' } }, { alert: { kind: 'overflow' }, folded: 2 }],
    overflowed: [{ subject: 'b' }, { subject: 'c' }],
  });
});

test.each([
  ['<!channel> & <@U1>', '&lt;!channel&gt; &amp; &lt;@·U1&gt;'],
  ['<https://evil.test|here>', '&lt;https:·//evil.·test|here&gt;'],
  ['@here [a](b) 1.5 s', '@·here [a]·(b) 1.5 s'],
  ['a\n[recovered]\u202e', 'a [recovered]\\u202e'],
])('the detail %j is inert in `text`, and untouched beside it', (detail, shown) => {
  expect(alertMessage(alertOf('s', { detail }))).toMatchObject({
    text: `[warning] s: down. ${shown.replaceAll('·', '\u200b')}`,
    detail,
  });
});
