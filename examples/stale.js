// Warns on an issue that no person has touched for 30 days, and closes it 7 days after the warning.
//
//   hookwarden bots add stale --permission issues:write
import { connect, isMain } from 'hookwarden';

const DAY = 24 * 60 * 60 * 1000;

export default async function stale({ issue, now, step, refresh }) {
  if (issue.state !== 'open' || issue.removed) return;
  const warnAt = new Date(issue.lastHumanActivityAt.getTime() + 30 * DAY);
  if (now < warnAt) return { want: { labels: [], comments: { warning: null } }, wakeAt: warnAt };

  // From the warning, so that an issue which was stale long before the bot came gets its week too.
  const closeAt = new Date((await step(`warned for ${+warnAt}`, () => +now)) + 7 * DAY);
  const warning =
    'Nobody has touched this for 30 days. It will be closed in a week unless you comment.';
  const want = { labels: ['stale'], comments: { warning } };
  if (now < closeAt) return { want, wakeAt: closeAt };
  // A comment's webhook may have been dropped.
  const isTouched = (await refresh()).issue.lastHumanActivityAt > issue.lastHumanActivityAt;
  return isTouched ? { wakeAt: now } : { want: { ...want, state: 'closed' } };
}

if (isMain(import.meta)) await (await connect()).bots.run('stale', { on: 'issue' }, stale);
