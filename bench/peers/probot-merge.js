// The peer of the auto-merge bot: Probot, which has no state and so reads it on each event.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createNodeMiddleware, Probot } from 'probot';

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

const {
  GITHUB_API_URL: baseUrl,
  GITHUB_TOKEN: githubToken,
  GITHUB_WEBHOOK_SECRET: secret,
} = process.env;
const middleware = await createNodeMiddleware(app, {
  probot: new Probot({ baseUrl, githubToken, secret, logLevel: 'error' }),
});
const server = createServer((request, response) => void middleware(request, response));
await once(server.listen(0, '127.0.0.1'), 'listening');
console.error(
  JSON.stringify({
    msg: 'listening',
    url: `http://127.0.0.1:${server.address().port}/api/github/webhooks`,
  }),
);
