// A named bot as the manual of 0.2.0 has one written. SDK is the file of the `hookwarden` that it uses.
import { randomUUID } from 'node:crypto';

const { connect } = await import(process.env.SDK);
const { bots } = await connect({ adminUrl: process.env.ADMIN_URL });
const stopping = new AbortController();
process.once('SIGTERM', () => stopping.abort());

const options = { wakeOn: ['comments'], githubToken: process.env.TOKEN, signal: stopping.signal };
await bots.run('greeter', options, async (context) => {
  const { pullRequest, events, step, refresh, octokit } = context;
  const { owner, repo, number } = pullRequest;
  const comments = events.flatMap(({ comment }) => comment ?? []);
  const call = { number, comments, greeting: await step('greet', randomUUID) };
  if (comments.includes('/ask')) {
    const { checks, reviews } = await refresh();
    const { data } = await octokit.rest.pulls.get({ owner, repo, pull_number: number });
    call.answers = { checks: checks.map(({ name }) => name), reviews, number: data.number };
  }
  console.log(JSON.stringify(call));
  return { note: comments.join(' ') };
});
