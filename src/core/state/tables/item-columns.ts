const CURRENT_NAME = '(SELECT full_name FROM github_repositories r WHERE r.id = repository_id)';

/** For a table that keeps only the repository's id, and the URL as GitHub last sent it. */
export const UNDER_CURRENT_NAME = {
  repository: CURRENT_NAME,
  url: `github_url_under(${CURRENT_NAME}, url)`,
};
