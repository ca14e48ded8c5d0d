import { login } from '../../../core/state/snapshots/fields.js';
import { allPages } from '../../../platform/github/pages.js';
import { listRead } from './pull-request-list.js';
import type { Read } from './read.js';

export const commits: Read<'commits'> = listRead(
  'commits',
  async ({ rest, at }, pull_number) =>
    allPages(async (page) =>
      (await rest.pulls.listCommits({ ...at, pull_number, ...page })).data.map(
        ({ sha, commit, author, parents }) => ({
          sha,
          message: commit.message,
          author: {
            name: commit.author?.name ?? null,
            email: commit.author?.email ?? null,
            login: login(author),
          },
          parents: parents.map((parent) => parent.sha),
        }),
      ),
    ),
  { count: 'commits', max: 250 },
);
