import type { Explanation } from '../../contracts/why.js';
import type { Inquiry } from '../feature.js';
import { explained, titled } from '../why/explanation.js';
import type { Reference } from '../why/reference.js';
import { relative } from '../why/timing.js';
import { findRepositoryIds } from './tables/filters.js';
import { pullRequestList } from './tables/pull-requests.js';
import { WHY_INACTIVE } from './tables/repositories.js';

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

/** A repository, or one of its merge groups. */
export async function whyRepository({ db }: Inquiry, reference: Reference) {
  if (reference.kind !== 'repository' && reference.kind !== 'merge_group') return undefined;
  const [repositoryId] = await findRepositoryIds(db, reference.repository);
  const [row] = await db.query<Pick<Explanation, 'id' | 'url' | 'subject' | 'state'>>(
    reference.kind === 'repository'
      ? `SELECT id, url, 'Repository ' || full_name AS subject, coalesce('It ' || ${WHY_INACTIVE}, 'active') AS state
         FROM github_repositories r WHERE id = $1`
      : `SELECT id, NULL AS url, 'Merge group ' || head_ref AS subject, concat_ws(', ', state, reason) AS state
         FROM github_merge_groups WHERE repository_id = $1 AND starts_with(head_sha, $2) LIMIT 1`,
    [repositoryId, ...('sha' in reference ? [reference.sha] : [])],
  );
  return row && explained({ ...row, kind: reference.kind }, { state: row.state, why: [] });
}
