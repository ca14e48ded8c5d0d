import type { Octokit } from '@octokit/rest';
import { apiPath, type CallWrite } from '../../../contracts/calls.js';
import type { Wish } from '../../../contracts/wishes.js';
import { object, text } from '../../../core/state/snapshots/fields.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal } from '../../../platform/github/errors.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { KINDS } from '../subjects/kinds.js';
import { findSubject, type SubjectKey } from '../subjects/subject.js';
import type { WishRow } from './store/wishes.js';
import { WRITES } from './writes.js';
// What a call's record holds of the writes that follow from its wishes.

const NOTHING = { method: null, path: null, sent: false, status: null, url: null, error: null };

const nameOf = ({ field, key }: Wish) => (key === '' ? field : `${field}.${key}`);

/** What a dry run would send, were it live from this moment on. */
export async function previewWrites(
  sql: Sql,
  bot: string,
  of: SubjectKey,
  wishes: WishRow[],
): Promise<CallWrite[]> {
  const subject = wishes.length > 0 && (await findSubject(sql, KINDS[of.kind], of));
  if (!subject) return [];
  return wishes.flatMap(({ value: wish }) => {
    const preview = WRITES[wish.field].preview({
      subject,
      bot,
      key: wish.key,
      value: wish.value as never,
    });
    if (!preview) return [];
    const [method, path, body] = preview;
    return {
      ...NOTHING,
      wish: nameOf(wish),
      method,
      path: `/repos/${subject.repository}/${path}`,
      body,
    };
  });
}

/** Collects each write of this Octokit that has left, with GitHub's answer. `hasLeft` says so of the latest. */
export function collectWrites(
  octokit: Octokit,
  wish: Wish,
  into: CallWrite[],
  hasLeft: () => boolean,
): void {
  octokit.hook.wrap('request', async (send, options) => {
    if (options.method === 'GET') return send(options);
    const { method, url, body } = octokit.request.endpoint.parse(options) as {
      method: string;
      url: string;
      body: unknown;
    };
    const write = { ...NOTHING, wish: nameOf(wish), method, path: apiPath(url), body, sent: true };
    try {
      const answer = await send(options);
      if (hasLeft())
        into.push({ ...write, status: answer.status, url: text(object(answer.data).html_url) });
      return answer;
    } catch (error) {
      if (hasLeft())
        into.push({
          ...write,
          status: isRefusal(error) ? error.status : null,
          error: describeError(error),
        });
      throw error;
    }
  });
}

export const refusedUnsent = (wish: Wish, error: string): CallWrite => ({
  ...NOTHING,
  wish: nameOf(wish),
  error,
});
