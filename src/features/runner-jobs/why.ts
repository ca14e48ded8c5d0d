import type { Inquiry } from '../../core/feature.js';
import { retentionOf } from '../../core/retention.js';
import type { Reference } from '../../core/why/reference.js';
import { explainJob } from './rules/why.js';
import { findJobDetail, findJobRow } from './store/detail.js';

export async function whyJob({ db, config, context }: Inquiry, reference: Reference) {
  if (reference.kind !== 'job') return undefined;
  const { id, runId } = reference;
  const { jobs } = config.settings;
  const [detail, row] = await Promise.all([findJobDetail(db, id, jobs), findJobRow(db, id)]);
  if (!detail || !row) return undefined;
  // The number in an older address may happen to be the id of another run's job.
  if (runId !== null && detail.runId !== null && detail.runId !== runId) return undefined;
  const { finishedRetention } = retentionOf(config);
  const answer = explainJob({ detail, row }, { ...jobs, finishedRetention }, context);
  const deleted = 'SELECT FROM github_repositories WHERE id = $1 AND deleted';
  if (detail.status === 'queued' && (await db.query(deleted, [detail.repositoryId])).length > 0)
    answer.why.push('Its repository is deleted, so no runner gets it.');
  return answer;
}
