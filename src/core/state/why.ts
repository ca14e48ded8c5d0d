import type { Inquiry } from '../feature.js';
import { explained, titled } from '../why/explanation.js';
import type { Reference } from '../why/reference.js';
import { relative } from '../why/timing.js';
import { pullRequestList } from './tables/pull-requests.js';

/** The features add what they do with it. */
export async function whyPullRequest({ db, context }: Inquiry, reference: Reference) {
  if (reference.kind !== 'numbered') return undefined;
  const { repository, number } = reference;
  const [item] = (await pullRequestList.page(db, { repository, number, limit: 1 })).items;
  if (!item) return undefined;
  const { id, url, title, state, merged, githubUpdatedAt } = item;
  const subject = titled(`Pull request ${item.repository ?? ''}#${String(number)}`, title);
  const why = githubUpdatedAt
    ? [`Its last event is from ${relative(githubUpdatedAt, context.nowMs)}.`]
    : [];
  return explained(
    { kind: 'pull_request', id, url, subject },
    { state: merged ? 'merged' : state, why },
  );
}
