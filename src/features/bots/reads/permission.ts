import { fetchRole } from '../../../core/repairs/permissions.js';
import type { Role } from '../../../core/state/snapshots/access.js';
import { storePermissions, type User } from '../../../core/state/tables/permissions.js';
import { ago } from '../../../platform/postgres/time.js';
import { clientOf, shared, type Access, type Read } from './read.js';

/** From the table that also says whose reviews count. */
export async function findRole(access: Access, user: User, isForced = false): Promise<Role> {
  const {
    db,
    config,
    repository: { repositoryId },
    isSweep,
  } = access;
  const ask = async () => {
    const { rest, at } = await clientOf(access);
    const role = await fetchRole(rest, at, user);
    await storePermissions(db, repositoryId, [{ ...user, role }]);
    return role;
  };
  if (isForced) return ask();
  const [known] = await db.query<{ role: Role }>(
    `SELECT role FROM github_permissions
     WHERE repository_id = $1 AND login = lower($2) AND user_id = coalesce($3::bigint, 0) AND asked_at > ${ago('$4::float8')}`,
    [repositoryId, user.login, user.userId, config.settings.bots.permissionsKeptFor],
    { prepare: true },
  );
  return (
    known?.role ??
    shared(db, ['role', repositoryId, user.login.toLowerCase(), user.userId, isSweep], ask)
  );
}

export const permission: Read<'permission'> = async (context, { login }) => {
  const role = await findRole(context, { login, userId: null }, context.isForced);
  return role === 'deleted' ? 'none' : role;
};
