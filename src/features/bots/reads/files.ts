import { allPages } from '../../../platform/github/pages.js';
import { listRead } from './pull-request-list.js';
import type { Read } from './read.js';

export const files: Read<'files'> = listRead(
  'files',
  async ({ rest, at }, pull_number) =>
    allPages(async (page) =>
      (await rest.pulls.listFiles({ ...at, pull_number, ...page })).data.map((file) => ({
        path: file.filename,
        status: file.status,
        additions: file.additions,
        deletions: file.deletions,
        previousPath: file.previous_filename ?? null,
      })),
    ),
  { count: 'changed_files', max: 3000 },
);
