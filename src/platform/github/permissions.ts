import { closestWord } from '../text/suggest.js';

/** What an App may be granted: `app-permissions` in GitHub's OpenAPI description, and three that it leaves out. */
const NAMES =
  `actions actions_variables administration artifact_metadata attestations checks code_quality codespaces
  contents custom_properties_for_organizations dependabot_secrets deployments discussions email_addresses
  enterprise_custom_properties_for_organizations environments followers git_ssh_keys gpg_keys
  interaction_limits issues members merge_queues metadata organization_actions_variables
  organization_administration organization_announcement_banners organization_copilot_agent_settings
  organization_copilot_seat_management organization_custom_org_roles organization_custom_properties
  organization_custom_roles organization_events organization_external_properties_for_repos
  organization_hooks organization_packages organization_personal_access_token_requests
  organization_personal_access_tokens organization_plan organization_projects organization_secrets
  organization_self_hosted_runners organization_user_blocking packages pages profile pull_requests
  repository_advisories repository_custom_properties repository_hooks repository_projects
  secret_scanning_alerts secrets security_events single_file starring statuses vulnerability_alerts
  workflows`.split(/\s+/);

/** Where the levels are not `read` and `write`. */
const LEVELS: Record<string, string[] | undefined> = {
  repository_projects: ['read', 'write', 'admin'],
  workflows: ['write'],
  organization_custom_properties: ['read', 'write', 'admin'],
  organization_external_properties_for_repos: ['read', 'write', 'admin'],
  organization_events: ['read'],
  organization_plan: ['read'],
  organization_projects: ['read', 'write', 'admin'],
  profile: ['write'],
  enterprise_custom_properties_for_organizations: ['read', 'write', 'admin'],
};

/** Undefined for a permission that GitHub has. */
export function permissionMistake(name: string, level: string): string | undefined {
  if (!NAMES.includes(name)) {
    const meant = closestWord(name, NAMES);
    return `GitHub has no permission named ${name}. ${meant ? `Did you mean ${meant}?` : 'Common ones are contents, pull_requests, issues, checks, statuses and actions.'}`;
  }
  const levels = LEVELS[name] ?? ['read', 'write'];
  return levels.includes(level)
    ? undefined
    : `The level of ${name} must be ${levels.join(' or ')}.`;
}

/** The same, at the level `read`. It is never empty, which would ask for all of the App's. */
export function readOnly(permissions: Record<string, string>): Record<string, string> {
  const names = Object.keys(permissions).filter((name) => LEVELS[name]?.includes('read') ?? true);
  return Object.fromEntries(
    (names.length > 0 ? names : ['metadata']).map((name) => [name, 'read']),
  );
}
