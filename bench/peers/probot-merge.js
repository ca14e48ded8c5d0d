// The peer of the auto-merge bot: Probot, which has no state and so reads it on each event.
import { serveProbot } from './serve-probot.js';

function app(bot) {
  bot.on(
    ['pull_request.opened', 'pull_request_review.submitted', 'check_run.completed'],
    async ({ octokit: { rest }, payload }) => {
      const [owner, repo] = payload.repository.full_name.split('/');
      const pull = {
        owner,
        repo,
        pull_number: (payload.pull_request ?? payload.check_run.pull_requests[0]).number,
      };
      const { state, head } = (await rest.pulls.get(pull)).data;
      if (state !== 'open') return;
      const { check_runs: checks } = (
        await rest.checks.listForRef({ owner, repo, ref: head.sha, per_page: 100 })
      ).data;
      if (checks.length === 0 || checks.some(({ conclusion }) => conclusion !== 'success')) return;
      const reviews = (await rest.pulls.listReviews(pull)).data;
      if (reviews.some((review) => review.state === 'APPROVED'))
        await rest.pulls.merge({ ...pull, sha: head.sha });
    },
  );
}

await serveProbot(app);
