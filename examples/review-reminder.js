// Reminds the requested reviewers once, when a commit has waited a day for them.
//
//   hookwarden bots add review-reminder --permission pull_requests:write
import { connect } from 'hookwarden';

const WAIT_MS = 24 * 60 * 60 * 1000;

export async function remind({ pullRequest, step, octokit }) {
  const { owner, repo, number, state, draft, headSha, requestedReviewers } = pullRequest;
  if (state !== 'open' || draft || requestedReviewers.length === 0) return;

  // A step keeps the time of the first call, which later events then do not move.
  const dueMs = (await step(`waiting since ${headSha}`, Date.now)) + WAIT_MS;
  if (Date.now() < dueMs) return { wakeAt: new Date(dueMs), note: 'waiting for a review' };

  const body = `${requestedReviewers.map((login) => `@${login}`).join(' ')}, this waits for your review.`;
  await step(`remind ${headSha}`, async () => {
    await octokit.rest.issues.createComment({ owner, repo, issue_number: number, body });
  });
  return { note: 'reminded the reviewers' };
}

if (process.argv[1] === import.meta.filename)
  await (await connect()).bots.run('review-reminder', { wakeOn: ['pull_request'] }, remind);
