import type { Octokit } from '@octokit/rest';
import { isRefusal } from '../../platform/github/errors.js';
import { idParameter } from '../../platform/github/parameters.js';
import { ROLES, type Role } from '../state/snapshots/access.js';
import { id, object } from '../state/snapshots/fields.js';
import type { User } from '../state/tables/permissions.js';

/** What a user may do in a repository. A login that has since been changed is followed by the user's id. */
export async function fetchRole(
  rest: Octokit['rest'],
  at: { owner: string; repo: string },
  { login, userId }: User,
): Promise<Role> {
  async function roleOf(username: string): Promise<Role | undefined> {
    const { data } = await rest.repos.getCollaboratorPermissionLevel({ ...at, username });
    if (userId !== null && (id(object(data.user).id) ?? userId) !== userId) return undefined;
    // A custom role has a name of its own, and the permission of the role that it is built on.
    const known = (name: string) => ROLES.find((role) => role !== 'deleted' && role === name);
    return known(data.role_name) ?? known(data.permission) ?? 'none';
  }
  const unlessNotFound = (error: unknown) => {
    if (!isRefusal(error, 404)) throw error;
    return undefined;
  };
  const role = await roleOf(login).catch(unlessNotFound);
  if (role) return role;
  const account = await (
    userId === null
      ? rest.users.getByUsername({ username: login })
      : rest.users.getById({ account_id: idParameter(userId) })
  ).catch(unlessNotFound);
  // With a user who exists, another 404 means that we cannot see the repository, and is thrown.
  return account ? ((await roleOf(account.data.login)) ?? 'none') : 'deleted';
}
