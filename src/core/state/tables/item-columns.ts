import type { z } from 'zod';

const CURRENT_NAME = '(SELECT full_name FROM github_repositories r WHERE r.id = repository_id)';

/** For a table that keeps only the repository's id, and the URL as GitHub last sent it. */
export const UNDER_CURRENT_NAME = {
  repository: CURRENT_NAME,
  url: `github_url_under(${CURRENT_NAME}, url)`,
};

/** The SELECT list for an API item. A field is the column of the same name, unless `computed`. */
export function itemColumns(item: z.ZodObject, computed: Record<string, string> = {}): string {
  return Object.keys(item.shape)
    .map((field) => {
      const column = field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      return `${computed[field] ?? column} AS "${field}"`;
    })
    .join();
}
