import { logins } from '../../../core/state/snapshots/fields.js';
import { GitHubRefusal } from '../../../platform/github/errors.js';
import type { Subject } from '../subjects/subject.js';
import { issueOf, ownPermissions, type Write } from './write.js';

// Each is asked for once, so that nobody who has reviewed or stepped back is asked again.

const includes = (names: string[], name: string) => names.some((it) => it.toLowerCase() === name);

const reviewerOf = (key: string) => key.replace(/^@/, '').replace(/^.*\//, '/');
const assigneeOf = (key: string) => key.replace(/^@/, '');

/** False if it has been asked, or is the author, whom GitHub refuses to ask. */
function reviewRequest({ reviewers, author }: Subject, name: string) {
  if (includes([...reviewers, author ?? ''], name)) return false;
  return name.startsWith('/') ? { team_reviewers: [name.slice(1)] } : { reviewers: [name] };
}

export const reviewersWrite: Write<string, true> = {
  permissions: () => ['pull_requests'],
  preview({ subject, key }) {
    const body = reviewRequest(subject, reviewerOf(key));
    return body && ['POST', `pulls/${String(subject.number)}/requested_reviewers`, body];
  },
  async send({ rest, at, subject, wish, sent, save, expect }) {
    if (sent) return;
    const name = reviewerOf(wish.key);
    const body = reviewRequest(subject, name);
    if (body) {
      await expect(`review_requested ${name}`);
      await rest.pulls.requestReviewers({ ...at, pull_number: Number(subject.number), ...body });
    }
    await save(true);
  },
};

export const assigneesWrite: Write<string, true> = {
  permissions: ownPermissions,
  preview: ({ subject, key }) =>
    !includes(subject.assignees, assigneeOf(key)) && [
      'POST',
      `issues/${String(subject.number)}/assignees`,
      { assignees: [assigneeOf(key)] },
    ],
  async send(context) {
    const { rest, subject, wish, sent, save, expect } = context;
    if (sent) return;
    const name = assigneeOf(wish.key);
    if (!includes(subject.assignees, name)) {
      await expect(`assigned ${name}`);
      const { data } = await rest.issues.addAssignees({ ...issueOf(context), assignees: [name] });
      if (!includes(logins(data.assignees), name))
        throw new GitHubRefusal(
          422,
          `GitHub did not assign ${name}, who may lack access, or there are 10 assignees`,
        );
    }
    await save(true);
  },
};
