// Runs the failed jobs of a pull request's run once more. If they then pass, it says so there.
//
//   hookwarden bots add flaky --permission actions:write --permission pull_requests:write
import { connect, isMain } from 'hookwarden';

export default async function flaky({ run, pullRequests, step, octokit: { rest } }) {
  const { owner, repo, id: run_id, runAttempt, conclusion } = run;
  if (pullRequests.length === 0 || run.status !== 'completed') return;
  const rerun = async () =>
    (await rest.actions.reRunWorkflowFailedJobs({ owner, repo, run_id })).status;
  if (runAttempt === 1 && conclusion === 'failure') await step('rerun', rerun);
  // That step has a result only if this bot made the second attempt.
  if (runAttempt !== 2 || conclusion !== 'success' || !(await step('rerun', () => null))) return;

  const body = `[This run](${run.url}) failed and then passed unchanged, so it is flaky.`;
  const report = (issue_number) => rest.issues.createComment({ owner, repo, issue_number, body });
  for (const { number } of pullRequests)
    await step(`report ${number}`, async () => (await report(number)).status);
  return { note: 'flaky' };
}

if (isMain(import.meta)) await (await connect()).bots.run('flaky', { on: 'workflow_run' }, flaky);
