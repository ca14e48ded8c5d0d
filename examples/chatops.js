// /hold and /unhold set the label `hold`. /retest runs the failed jobs of the head again.
//
//   hookwarden bots add chatops --permission pull_requests:write --permission actions:write
import { connect, isMain } from 'hookwarden';

export default async function chatops({ pullRequest, commands, step, octokit }) {
  const { owner, repo, headSha: head_sha } = pullRequest;
  const retest = commands.findLast(({ name, isNew }) => name === 'retest' && isNew);
  if (retest) {
    const { listWorkflowRunsForRepo, reRunWorkflowFailedJobs } = octokit.rest.actions;
    const runs = await octokit.paginate(listWorkflowRunsForRepo, { owner, repo, head_sha });
    for (const { id } of runs.filter(({ conclusion }) => conclusion === 'failure')) {
      const rerun = async () => (await reRunWorkflowFailedJobs({ owner, repo, run_id: id })).status;
      await step(`retest ${retest.id} ${id}`, rerun);
    }
  }
  // Only the last counts, in whatever order their webhooks came.
  const last = commands.findLast(({ name }) => name !== 'retest');
  if (last?.isNew)
    return { want: { [last.name === 'hold' ? 'addLabels' : 'removeLabels']: ['hold'] } };
}

const commands = { hold: 'write', unhold: 'write', retest: 'author' };
if (isMain(import.meta)) await (await connect()).bots.run('chatops', { commands }, chatops);
