// Reminds the requested reviewers once, when a commit has waited a day for them.
//
//   hookwarden bots add review-reminder --permission pull_requests:write
import { connect, isMain } from 'hookwarden';

const WAIT_MS = 24 * 60 * 60 * 1000;

export default async function remind({ pullRequest, now, step }) {
  const { state, draft, headSha, requestedReviewers } = pullRequest;
  if (state !== 'open' || draft || requestedReviewers.length === 0) return;

  // A step keeps the time of the first call, which later events then do not move.
  const dueMs = (await step(`waiting since ${headSha}`, () => +now)) + WAIT_MS;
  if (now < dueMs) return { wakeAt: new Date(dueMs), note: 'waiting for a review' };

  const text = `${requestedReviewers.map((login) => `@${login}`).join(' ')}, this waits for your review.`;
  return { note: 'reminded the reviewers', want: { comments: { [headSha]: text } } };
}

if (isMain(import.meta))
  await (await connect()).bots.run('review-reminder', { wakeOn: ['pull_request'] }, remind);
