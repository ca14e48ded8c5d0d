import { id, list, login, object, text, type Fields } from './fields.js';

/** Whose permissions may have changed, and where. Null is anyone, or anywhere. */
export interface AccessChange {
  repositoryId: string | null;
  userId: string | null;
  login: string | null;
}

export function accessChanges(event: string, payload: Fields): AccessChange[] {
  const repositoryId = id(object(payload.repository).id);
  const of = (user: unknown) => [{ repositoryId, userId: id(object(user).id), login: login(user) }];
  if (event === 'member' || event === 'membership') return of(payload.member);
  if (event === 'team' || event === 'team_add') return payload.action === 'created' ? [] : of(null);
  if (event === 'repository' && payload.action === 'transferred') return of(null);
  if (event === 'organization' && /^member_(added|removed)$/.test(text(payload.action) ?? ''))
    return of(object(payload.membership).user);
  return [];
}

/** That the App began or ceased to get the events of these repositories. Null is all of the installation's. */
export interface CoverageChange {
  installationId: string;
  repositoryIds: string[] | null;
  isCovered: boolean;
  at: Date;
}

export function coverageChanges(event: string, payload: Fields, at: Date): CoverageChange[] {
  const installationId = id(object(payload.installation).id);
  if (installationId === null) return [];
  if (event === 'installation' && (payload.action === 'created' || payload.action === 'unsuspend'))
    return [{ installationId, repositoryIds: null, isCovered: true, at }];
  if (event !== 'installation_repositories') return [];
  return [true, false].map((isCovered) => {
    const listed = list(isCovered ? payload.repositories_added : payload.repositories_removed);
    const repositoryIds = listed.flatMap((repository) => id(object(repository).id) ?? []);
    return { installationId, repositoryIds, isCovered, at };
  });
}

/** Least first. `deleted` is an account that GitHub no longer has. */
export const ROLES = ['deleted', 'none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Role = (typeof ROLES)[number];
