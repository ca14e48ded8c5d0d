import { id, login, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type RepositorySnapshot = NonNullable<ReturnType<typeof repositorySnapshot>>;
export type InstallationLink = ReturnType<typeof installationLink>;

const ACTION_RANKS = new Map([
  ['created', 0],
  ['renamed', 2],
  ['transferred', 2],
  // Not final: a repository can be restored, and then comes with a later time.
  ['deleted', 3],
]);

/** `owner/name`, as the payload spells it. */
export function repositoryName(repository: Fields): string | null {
  const fullName = text(repository.full_name);
  if (fullName?.includes('/')) return fullName;
  const owner = login(repository.owner);
  const name = text(repository.name);
  return owner === null || name === null ? null : `${owner}/${name}`;
}

/**
 * `action` is that of a `repository` event. The short form in an installation's list has no time,
 * so it makes a row but never replaces a full one.
 */
export function repositorySnapshot(repository: Fields, action: string | null = null) {
  const repositoryId = id(repository.id);
  const fullName = repositoryName(repository);
  if (repositoryId === null || fullName === null) return undefined;
  const slash = fullName.indexOf('/');
  const columns = {
    id: repositoryId,
    owner: fullName.slice(0, slash),
    name: fullName.slice(slash + 1),
    private: typeof repository.private === 'boolean' ? repository.private : null,
    url: text(repository.html_url),
    default_branch: text(repository.default_branch),
    archived: repository.archived === true,
    deleted: action === 'deleted',
    github_updated_at: time(repository.updated_at),
  };
  const rank = action === null ? 0 : (ACTION_RANKS.get(action) ?? 1);
  return versioned(columns, [columns.github_updated_at, rank, time(repository.pushed_at)]);
}

/** That an installation covered a repository at some time. On a tie the newer installation wins. */
export function installationLink(repositoryId: string, installationId: string, at: string | null) {
  const columns = { id: repositoryId, installation_id: installationId };
  return versioned(columns, [at, installationId.padStart(19, '0')]);
}
