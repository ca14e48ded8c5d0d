import type { Want } from '../../../contracts/wishes.js';
import { storeIssue } from '../../../core/repairs/issue-sync.js';
import { issueSnapshot } from '../../../core/state/snapshots/issue.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { recordIssueAnswers } from '../../../core/state/tables/issues.js';
import { HOUR } from '../../../platform/duration.js';
import { allPages } from '../../../platform/github/pages.js';
import { databaseNow } from '../../../platform/postgres/now.js';
import { digestOf } from '../queue/rules/given.js';
import { createOnce, findCreated, unlessDeleted } from './create-once.js';
import type { SentComment } from './rules/comments.js';
import { commentMarker } from './rules/markers.js';
import { expectEvents } from './store/expected-events.js';
import type { Write, WriteContext } from './write.js';

type Wanted = NonNullable<NonNullable<Want['issues']>[string]>;
type Context = WriteContext<Wanted | null, SentComment>;

interface OwnIssue {
  id: string;
  number: number;
  title: string;
  body: string;
  state: string;
}

function findOwn(context: Context, marker: string): Promise<OwnIssue[]> {
  const {
    db,
    at,
    subject: { repositoryId },
    appLogin: creator,
    sent,
    rest,
    wish,
  } = context;
  async function list(): Promise<void> {
    const since = new Date((sent?.creatingSinceMs ?? 0) - HOUR).toISOString();
    const items = await allPages(
      async (page) =>
        (await rest.issues.listForRepo({ ...at, creator, since, state: 'all', ...page })).data,
    );
    const issues = items
      .filter((item) => item.pull_request == null)
      .map((item) => issueSnapshot(answered(item), repositoryId));
    await recordIssueAnswers(db, issues, wish.takenAt);
  }
  const which =
    sent?.id === undefined
      ? `author = $2 AND starts_with(replace(body, e'\\r', ''), $3)`
      : 'id = $2::bigint';
  return findCreated(sent, list, () =>
    db.query(
      `SELECT id, number, title, body, state FROM github_issues WHERE repository_id = $1 AND removed IS NULL AND ${which} ORDER BY id LIMIT 1`,
      [repositoryId, ...(sent?.id === undefined ? [creator, marker] : [sent.id])],
    ),
  );
}

const digestOfIssue = ({ title, body, state }: Record<'title' | 'body' | 'state', string | null>) =>
  digestOf([title, body, state]);

export const issuesWrite: Write<Context['value'], SentComment> = {
  permissions: () => ['issues'],
  repeats: true,
  preview: ({ bot, key, value }) =>
    value !== null && [
      'POST',
      'issues',
      { title: value.title, body: commentMarker(bot, key) + (value.body ?? '') },
    ],
  async send(context) {
    const { db, rest, at, subject, bot, wish, value, sent, save } = context;
    const marker = commentMarker(wish.writesAs, wish.key);
    const [own] = await findOwn(context, marker);
    const text = value && { title: value.title, body: marker + (value.body ?? '') };
    const state = value ? 'open' : 'closed';
    const wished = digestOf([text, state]);
    const isSame =
      own &&
      (text
        ? sent?.wished === wished && sent.stored === digestOfIssue(own)
        : own.state === state && (sent?.wished ?? wished) === wished);
    if (isSame) return;
    if (own && own.state !== state)
      await expectEvents(db, { kind: 'issue', id: own.id }, bot.name, [
        value ? 'reopened' : 'closed',
      ]);
    const updated =
      own &&
      (await rest.issues
        .update({ ...at, issue_number: own.number, ...text, state })
        .catch(unlessDeleted));
    if (own && !updated) await storeIssue(db, own.id, 'deleted', wish.takenAt);
    const answer =
      updated ??
      (text && (await createOnce(context, () => rest.issues.create({ ...at, ...text }))));
    if (!answer) return save(null);
    const snapshot = issueSnapshot(answered(answer.data), subject.repositoryId, 'edited');
    await recordIssueAnswers(db, [snapshot], await databaseNow(db));
    await save({ id: snapshot.id, wished, stored: digestOfIssue(snapshot) });
  },
};
