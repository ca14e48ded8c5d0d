// Merges a pull request once it is approved and the checks that its branch requires have passed.
import { connect, isMain } from 'hookwarden';

export default async function autoMerge({ pullRequest, checks, reviews, complete, mergeability }) {
  const { state, draft, labels, headSha } = pullRequest;
  if (state !== 'open' || draft || labels.includes('hold'))
    return { note: 'closed, draft or held' };
  if (!complete) return { note: 'waiting for its checks and reviews to be loaded' };
  if (reviews.some((it) => it.state === 'changes_requested')) return { note: 'changes requested' };
  const approvals = reviews.filter((it) => it.state === 'approved' && it.commitId === headSha);
  if (approvals.length === 0) return { note: 'waiting for an approval of its last commit' };

  const { requiredChecks, requiredApprovals, hasConflicts, ...base } = await mergeability();
  if (!requiredChecks?.length) return { note: "its branch's required checks are none or unknown" };
  // A job is also skipped when one that it needs has failed.
  const isOk = (it) => it.passed && (!it.skipped || checks.every(({ passed }) => passed));
  const missing = requiredChecks.filter((it) => !isOk(it)).map(({ name }) => name);
  if (approvals.length < requiredApprovals) missing.push(`${requiredApprovals} approvals`);
  if (hasConflicts !== false) missing.push('GitHub to find no conflicts');
  if (base.mustBeUpToDate && base.isBehind !== false) missing.push('an update from its base');
  if (missing.length > 0) return { note: `waiting for ${missing.join(', ')}` };
  return { note: 'ready to merge', want: { merge: { method: 'merge' } } };
}

if (isMain(import.meta)) await (await connect()).bots.run('auto-merge', autoMerge);
