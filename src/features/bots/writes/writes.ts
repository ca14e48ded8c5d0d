import { whyUnable, type SubjectKindName } from '../../../contracts/subjects.js';
import { wishesOf, type Want, type Wish } from '../../../contracts/wishes.js';
import { UsageError } from '../../../platform/errors.js';
import { storableText } from '../../../platform/text/safe-text.js';
import type { Config } from '../../../runtime/config.js';
import type { Bot } from '../registry/rules/bot.js';
import { grantFix } from '../registry/rules/words.js';
import { KINDS } from '../subjects/kinds.js';
import { checksWrite } from './checks.js';
import { commentsWrite } from './comments.js';
import { issuesWrite } from './issues.js';
import { addLabelsWrite, labelsWrite, removeLabelsWrite } from './labels.js';
import { mergeWrite } from './merge.js';
import { assigneesWrite, reviewersWrite } from './people.js';
import { stateWrite } from './state.js';
import type { WishRow } from './store/wishes.js';
import type { Write } from './write.js';

export const WRITES: Record<Wish['field'], Write> = {
  labels: labelsWrite,
  addLabels: addLabelsWrite,
  removeLabels: removeLabelsWrite,
  comments: commentsWrite,
  checks: checksWrite,
  reviewers: reviewersWrite,
  assignees: assigneesWrite,
  issues: issuesWrite,
  state: stateWrite,
  merge: mergeWrite,
};

/** Why the bot may not have this wish, with the fix. */
export function whyForbidden(
  bot: Pick<Bot, 'name' | 'permissions'>,
  kindName: SubjectKindName,
  field: Wish['field'],
): string | undefined {
  const unable = whyUnable(kindName, 'wishes', field);
  if (unable !== undefined) return unable;
  const needed = WRITES[field].permissions(KINDS[kindName]);
  if (needed.some((name) => bot.permissions[name] === 'write')) return undefined;
  const [first = ''] = needed;
  return `want.${field} needs the permission ${first}:write. ${grantFix(bot, first, 'write')}`;
}

/** The rows for what a call wants. Throws a `UsageError` that names the fix. */
export function toWishRows(
  config: Config,
  bot: Pick<Bot, 'name' | 'permissions'>,
  kind: SubjectKindName,
  want: Want,
): WishRow[] {
  const wishes = wishesOf(want);
  if (wishes.length > 0 && config.env.GITHUB_APP_ID === undefined)
    throw new UsageError(
      'want needs a GitHub App, and Hookwarden has none. Make one with `hookwarden app create`, or write with `octokit`.',
    );
  const rows = wishes.map((wish, place) => {
    const forbidden = whyForbidden(bot, kind, wish.field);
    if (forbidden !== undefined) throw new UsageError(forbidden);
    const { replaces = wish.field, repeats = false } = WRITES[wish.field];
    return { field: replaces, key: storableText(wish.key), value: wish, place, repeats };
  });
  return [...new Map(rows.map((row) => [`${row.field} ${row.key}`, row])).values()];
}
