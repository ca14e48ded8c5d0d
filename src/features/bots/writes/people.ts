import { logins } from '../../../core/state/snapshots/fields.js';
import { GitHubRefusal } from '../../../platform/github/errors.js';
import { issueOf, ownPermissions, type Write } from './write.js';

// Each is asked for once, so that nobody who has reviewed or stepped back is asked again.

const includes = (names: string[], name: string) => names.some((it) => it.toLowerCase() === name);

export const reviewersWrite: Write<string, true> = {
  permissions: () => ['pull_requests'],
  async send({ rest, at, subject, wish, sent, save, expect }) {
    if (sent) return;
    const name = wish.key.replace(/^@/, '').replace(/^.*\//, '/');
    // GitHub refuses to ask the author.
    if (!includes([...subject.reviewers, subject.author ?? ''], name)) {
      await expect(`review_requested ${name}`);
      await rest.pulls.requestReviewers({
        ...at,
        pull_number: Number(subject.number),
        ...(name.startsWith('/') ? { team_reviewers: [name.slice(1)] } : { reviewers: [name] }),
      });
    }
    await save(true);
  },
};

export const assigneesWrite: Write<string, true> = {
  permissions: ownPermissions,
  async send(context) {
    const { rest, subject, wish, sent, save, expect } = context;
    if (sent) return;
    const name = wish.key.replace(/^@/, '');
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
