// Merges a pull request once it is approved and its checks have passed.
import { connect } from 'hookwarden';

function obstacle({ pullRequest, checks, reviews, complete }) {
  if (pullRequest.state !== 'open' || pullRequest.draft) return 'not open, or a draft';
  if (!complete) return 'waiting for its checks and reviews to be loaded';
  // A job is also skipped when one that it needs has failed.
  const isOk = (it) => it.passed && (it.conclusion !== 'skipped' || checks.every((c) => c.passed));
  const named = (name) => checks.filter((it) => it.name === name);
  const missing = ['lint', 'test'].filter((it) => !named(it).length || !named(it).every(isOk));
  if (missing.length > 0) return `waiting for ${missing.join(', ')}`;
  if (reviews.some(({ state }) => state === 'changes_requested')) return 'changes are requested';
  const approves = (it) => it.state === 'approved' && it.commitId === pullRequest.headSha;
  if (!reviews.some(approves)) return 'waiting for an approval of its last commit';
}

export async function autoMerge(context) {
  // A dropped webhook leaves no trace, so GitHub is asked before what cannot be undone.
  const state = obstacle(context) ? context : await context.refresh();
  if (obstacle(state)) return { note: obstacle(state) };
  const { owner, repo, number, headSha: sha } = state.pullRequest;
  const merge = () => context.octokit.rest.pulls.merge({ owner, repo, pull_number: number, sha });
  await context.step(`merge ${sha}`, merge);
  return { note: 'merged' };
}

if (process.argv[1] === import.meta.filename)
  await (await connect()).bots.run('auto-merge', { onePerRepository: true }, autoMerge);
