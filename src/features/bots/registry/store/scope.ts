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
