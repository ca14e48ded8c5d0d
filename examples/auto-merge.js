// Merges a pull request once it is approved and its checks have passed.
import { connect } from 'hookwarden';

const REQUIRED_CHECKS = ['lint', 'test'];

function obstacle({ pullRequest, checks, reviews, complete }) {
  if (pullRequest.state !== 'open' || pullRequest.draft) return 'not open, or a draft';
  if (!complete) return 'waiting for its checks and reviews to be loaded';
  const results = (name) => checks.filter((it) => it.name === name).map((it) => it.conclusion);
  const passed = (name) => results(name).length && results(name).every((it) => it === 'success');
  const missing = REQUIRED_CHECKS.filter((name) => !passed(name));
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
