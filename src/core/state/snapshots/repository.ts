import { MINUTE } from '../../../platform/duration.js';
import { id, login, object, text, time, type Fields } from './fields.js';
import { answered } from './times.js';
import { sortKey, versioned } from './version.js';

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
 * so it makes a row but never replaces a full one. `namedAt` is a time at which it had this name or
 * was yet to get it: that of the event's subject, or of GitHub's answer.
 */
export function repositorySnapshot(
  repository: Fields,
  action: string | null = null,
  namedAt: string | null = null,
) {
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
  const { github_updated_at: updatedAt } = columns;
  // Events that were being put together during a move may still have the old name.
  const movedAt =
    updatedAt && (action === 'renamed' || action === 'transferred')
      ? new Date(Date.parse(updatedAt) + MINUTE).toISOString()
      : '';
  const named_at = [updatedAt ?? '', namedAt ?? '', movedAt].sort().at(-1) || null;
  const snapshot = versioned(columns, [updatedAt, rank, time(repository.pushed_at)]);
  return Object.assign(snapshot, {
    owner_id: id(object(repository.owner).id),
    named_at,
    name_version: `${sortKey([updatedAt, named_at])} ${snapshot.version}`,
  });
}

/**
 * That an installation covered a repository at some time. On a tie the newer installation wins.
 * `seenAt` is the time of the event's subject.
 */
export function installationLink(
  repositoryId: string,
  installationId: string,
  at: string | null,
  seenAt: string | null = null,
) {
  const columns = { id: repositoryId, installation_id: installationId };
  return Object.assign(versioned(columns, [at, installationId.padStart(19, '0')]), {
    seen_at: seenAt,
  });
}

export type NamedRepository = Pick<RepositorySnapshot, 'id' | 'owner' | 'name' | 'owner_id'>;

/** The name that a `repository.renamed` event says it had. */
export function formerName(payload: Fields): NamedRepository[] {
  const name = text(object(object(object(payload.changes).repository).name).from);
  const present = repositorySnapshot(object(payload.repository));
  return present && name !== null ? [{ ...present, name }] : [];
}

/** For what GitHub has just answered, whose name is therefore the present one. */
export const answeredRepository = (repository: Fields) =>
  repositorySnapshot(answered(repository), null, new Date().toISOString());
