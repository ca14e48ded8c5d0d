import { SECOND } from '../../../platform/duration.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { readExpectedEvents } from './store/expected-events.js';
import { findLastCall, type DueWish } from './store/sending.js';
import { issueOf, Lapsed, ownPermissions, Postponed, type Write } from './write.js';

export const stateWrite: Write<'open' | 'closed'> = {
  permissions: (kind) => ownPermissions(kind).slice(0, 1),
  repeats: true,
  preview: ({ subject: { kind, number, state }, value }) =>
    state !== value && [
      'PATCH',
      `${kind === 'pull_request' ? 'pulls' : 'issues'}/${String(number)}`,
      { state: value },
    ],
  async send(context) {
    const { db, rest, at, subject, wish, value: state, expect } = context;
    await requireNewestCall(db, wish);
    const [event, opposite] = state === 'open' ? ['reopened', 'closed'] : ['closed', 'reopened'];
    if (subject.state === state && !(await readExpectedEvents(db, subject)).includes(opposite))
      return;
    await expect(event);
    await (subject.kind === 'pull_request'
      ? rest.pulls.update({ ...at, pull_number: Number(subject.number), state })
      : rest.issues.update({ ...issueOf(context), state }));
  },
};

/** Gives what that call was given. While another runs, it is not known whether that repeats the wish. */
export async function requireNewestCall(sql: Sql, wish: DueWish) {
  const call = await findLastCall(sql, wish);
  if (call?.isRunning) throw new Postponed('Its handler is running', SECOND / 2);
  if (call?.claimToken !== wish.claimToken || call.failures > 0) throw new Lapsed();
  return call;
}
