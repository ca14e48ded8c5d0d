import { covers } from '../../../../core/scopes/store.js';
import { WHY_INACTIVE } from '../../../../core/state/tables/repositories.js';

export const HOLDER = `'bot:' || b.name`;

/** Whether the bot `b` may work in a repository, and one of its processes asks to. */
export const takes = (repositoryId: string) =>
  `(${covers(HOLDER, 'b.allowed_repositories', repositoryId)} AND ${covers(HOLDER, 'b.repositories', repositoryId)})`;

export const isActive = (repositoryId: string) =>
  `(SELECT ${WHY_INACTIVE} FROM github_repositories r WHERE r.id = ${repositoryId}) IS NULL`;

/** Whether the pull request `p` is one that the bot `b` is called with. */
export const IN_SCOPE = `('pull_request' = ANY(b.kinds) AND ${takes('p.repository_id')} AND ${isActive('p.repository_id')})`;

export const holderOf = (name: string) => `bot:${name}`;

/** Whether the bot `$1` takes a repository, for a statement over many rows: it judges each repository once. */
export const isTaken = (repositoryId: string) => `CASE
  WHEN ${repositoryId} IN (SELECT t.id FROM github_repositories t, bots b WHERE b.name = $1 AND ${takes('t.id')} AND ${isActive('t.id')}) THEN true
  WHEN ${repositoryId} IN (SELECT id FROM github_repositories) THEN false
  ELSE (SELECT ${takes(repositoryId)} FROM bots b WHERE b.name = $1) END`;
