import { id, login, object, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type InstallationSnapshot = ReturnType<typeof installationSnapshot>;

const ACTION_RANKS = new Map([
  ['created', 1],
  ['suspend', 3],
  ['unsuspend', 4],
]);

/**
 * `action` is that of an event about the installation. Other events give only its id, which makes
 * a row for an App that was installed before we were listening.
 */
export function installationSnapshot(installation: Fields, action: string | null = null) {
  const account = object(installation.account);
  const columns = {
    id: requiredId(installation, 'installation'),
    app_id: id(installation.app_id),
    account_id: id(account.id),
    // An enterprise has a slug in place of a login.
    account: login(account) ?? text(account.slug),
    account_type: text(installation.target_type),
    repository_selection: text(installation.repository_selection),
    suspended_at: time(installation.suspended_at),
    deleted: action === 'deleted',
    github_updated_at: time(installation.updated_at),
  };
  const rank = action === null ? 0 : (ACTION_RANKS.get(action) ?? 2);
  // Deletion is final: installing the App again gives a new id.
  return versioned(columns, [columns.deleted, columns.github_updated_at, rank]);
}
