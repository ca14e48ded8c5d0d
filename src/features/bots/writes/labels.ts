import { labels as labelsOf } from '../../../core/state/snapshots/fields.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { KINDS } from '../subjects/kinds.js';
import type { Subject } from '../subjects/subject.js';
import { diffLabels, isSurelyOff, isSurelyOn, type LabelFacts } from './rules/labels.js';
import { readExpectedEvents } from './store/expected-events.js';
import {
  disownLabels,
  forgetUnsentLabels,
  listLabels,
  readListedLabels,
  unlistLabels,
} from './store/labels.js';
import {
  issueOf,
  isUnsent,
  ownPermissions,
  type Preview,
  type Write,
  type WriteContext,
} from './write.js';

type Context = Omit<WriteContext<unknown>, 'sent' | 'save'>;

const factsOf = async ({ db, subject }: Context): Promise<LabelFacts> => ({
  labels: subject.labels,
  expected: await readExpectedEvents(db, subject),
});

/** The row is changed at once, or the write's event would tie with the one that it answers, and be a gap. */
async function noteLabels(
  { db, subject }: Context,
  added: string[],
  removed: string[],
): Promise<void> {
  const others = [...added, ...removed].map((name) => name.toLowerCase());
  const labels = [
    ...subject.labels.filter((name) => !others.includes(name.toLowerCase())),
    ...added,
  ];
  await db.query(
    `UPDATE ${KINDS[subject.kind].table} SET labels = $3 WHERE id = $1 AND labels = $2`,
    [subject.id, subject.labels, labels],
  );
  subject.labels = labels;
}

async function add(context: Context, labels: string[]): Promise<void> {
  const names = labels.map((name) => name.toLowerCase());
  await context.expect(...names.map((name) => `labeled ${name}`));
  const { data } = await context.rest.issues.addLabels({ ...issueOf(context), labels });
  // A label that exists keeps its own letter case.
  await noteLabels(
    context,
    labelsOf(data).filter((name) => names.includes(name.toLowerCase())),
    [],
  );
}

async function remove(context: Context, name: string): Promise<void> {
  await context.expect(`unlabeled ${name}`);
  const spelt = context.subject.labels.find((label) => label.toLowerCase() === name) ?? name;
  await context.rest.issues
    .removeLabel({ ...issueOf(context), name: spelt })
    .catch((error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
    });
  await noteLabels(context, [], [name]);
}

const isOn = ({ labels }: Subject, name: string) =>
  isSurelyOn({ labels, expected: [] }, name.toLowerCase());

function previewAdding(subject: Subject, wanted: string[]): Preview | false {
  const labels = diffLabels('', wanted, [], { labels: subject.labels, expected: [] }).add;
  return labels.length > 0 && ['POST', `issues/${String(subject.number)}/labels`, { labels }];
}

export const labelsWrite: Write<string[]> = {
  permissions: ownPermissions,
  preview: ({ subject, value }) => previewAdding(subject, value),
  async send(context) {
    const { db, subject, bot, value } = context;
    const diff = diffLabels(
      bot.name,
      value,
      await readListedLabels(db, subject),
      await factsOf(context),
    );
    const adding = diff.add.map((name) => name.toLowerCase());
    await listLabels(db, subject, bot.name, diff.adopt, { isAdded: false, isSent: true });
    if (adding.length > 0) {
      // First, so that a crash cannot leave a label that passes for somebody else's.
      await listLabels(db, subject, bot.name, adding, { isAdded: true, isSent: false });
      await add(context, diff.add).catch(async (error: unknown) => {
        if (isUnsent(error)) await forgetUnsentLabels(db, subject, bot.name);
        throw error;
      });
      await listLabels(db, subject, bot.name, adding, { isAdded: true, isSent: true });
    }
    for (const name of diff.remove) await remove(context, name);
    await unlistLabels(db, subject, bot.name, diff.drop);
  },
};

export const addLabelsWrite: Write<string> = {
  permissions: ownPermissions,
  repeats: true,
  preview: ({ subject, value }) => previewAdding(subject, [value]),
  async send(context) {
    const { db, subject, wish, value } = context;
    if (subject.isInDoubt || !isSurelyOn(await factsOf(context), wish.key))
      await add(context, [value]);
    await disownLabels(db, [{ ...subject, name: wish.key }]);
  },
};

export const removeLabelsWrite: Write<string> = {
  ...addLabelsWrite,
  replaces: 'addLabels',
  preview: ({ subject, value }) =>
    isOn(subject, value) && [
      'DELETE',
      `issues/${String(subject.number)}/labels/${encodeURIComponent(value)}`,
    ],
  async send(context) {
    const { db, subject, wish } = context;
    if (subject.isInDoubt || !isSurelyOff(await factsOf(context), wish.key))
      await remove(context, wish.key);
    await disownLabels(db, [{ ...subject, name: wish.key }]);
  },
};
