// Whether a repository's events from after some time may be missing. Each argument is SQL.

const missed = (
  state: string,
  repositoryId: string,
  since: string,
) => `EXISTS (SELECT FROM github_missed_deliveries m
  WHERE m.repository_id = ${repositoryId} AND m.state = '${state}' AND m.delivered_at >= date_trunc('second', ${since}))`;

/** They will never come. */
export const hasLostEvents = (
  repositoryId: string,
  since: string,
) => `(${missed('lost', repositoryId, since)}
  OR EXISTS (SELECT FROM github_repositories unwatched WHERE unwatched.id = ${repositoryId} AND unwatched.unwatched_until > ${since}))`;

/** They are being recovered. */
export const hasLateEvents = (repositoryId: string, since: string) =>
  missed('pending', repositoryId, since);
