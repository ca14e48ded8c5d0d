import { UNASKED_EVENTS, type Needs } from '../../core/doctor/rules/needs.js';
import { UsageError } from '../../platform/errors.js';
import { WEBHOOK_PATH } from '../../platform/http/local-url.js';
import { isHttpUrl } from '../../platform/settings/http-url.js';
import { closestWord } from '../../platform/text/suggest.js';

/** The events that read access to each permission lets an App subscribe to. */
const EVENTS_BY_PERMISSION = {
  metadata: 'label public repository star watch meta installation_target security_advisory',
  actions: 'workflow_job workflow_run',
  administration:
    'branch_protection_configuration branch_protection_rule repository_ruleset security_and_analysis',
  checks: 'check_run check_suite',
  contents:
    'commit_comment create delete fork gollum push release repository_dispatch workflow_dispatch',
  deployments:
    'deploy_key deployment deployment_protection_rule deployment_review deployment_status',
  discussions: 'discussion discussion_comment',
  issues: 'issue_comment issue_dependencies issues milestone sub_issues',
  members: 'member membership organization team team_add',
  merge_queues: 'merge_group',
  organization_administration: 'org_block',
  organization_custom_properties: 'custom_property custom_property_values',
  organization_projects: 'projects_v2 projects_v2_item projects_v2_status_update',
  packages: 'package registry_package',
  pages: 'page_build',
  pull_requests:
    'pull_request pull_request_review pull_request_review_comment pull_request_review_thread',
  repository_advisories: 'repository_advisory',
  secret_scanning_alerts:
    'secret_scanning_alert secret_scanning_alert_location secret_scanning_scan',
  security_events: 'code_scanning_alert',
  statuses: 'status',
  vulnerability_alerts: 'dependabot_alert',
};

const PERMISSION_OF = new Map(
  Object.entries(EVENTS_BY_PERMISSION).flatMap(([permission, events]) =>
    events.split(' ').map((event) => [event, permission] as const),
  ),
);

export interface Wishes {
  url: string;
  name?: string;
  event?: string[];
  permission?: Record<string, string>;
}

/** All of the manifest but `redirect_url`, and the destinations' events that no App can subscribe to. */
export function buildManifest(
  needs: Required<Needs>,
  { url, name, event = [], permission = {} }: Wishes,
) {
  if (!isHttpUrl(url, { login: false, query: false }))
    throw new UsageError(
      '--url must be the address at which GitHub reaches Hookwarden, such as https://hooks.example.com.',
    );
  const asked = event
    .map((typed) => typed.replace(/\..*/, ''))
    .filter((it) => !UNASKED_EVENTS.includes(it));
  for (const typed of asked.filter((it) => !PERMISSION_OF.has(it))) {
    const meant = closestWord(typed, [...PERMISSION_OF.keys()]);
    throw new UsageError(
      `--event ${typed} is no event that we know. ${meant ? `Did you mean ${meant}?` : "Subscribe to it in the App's settings afterwards."}`,
    );
  }
  const wanted = [...new Set([...needs.events.map((need) => need.name), ...asked])];
  const events = wanted.filter((it) => PERMISSION_OF.has(it)).sort();
  const levels = ['read', 'write', 'admin'];
  const grants = [
    ...events.map((it) => [PERMISSION_OF.get(it) ?? '', 'read'] as const),
    ...needs.permissions.map(({ name, level }) => [name, level] as const),
    ...Object.entries(permission),
  ].sort(([, a], [, b]) => levels.indexOf(a) - levels.indexOf(b));
  const base = new URL(url).href.replace(/\/+$/, '');
  return {
    manifest: {
      ...(name !== undefined && { name }),
      url: new URL(url).origin,
      hook_attributes: {
        url: base.endsWith(WEBHOOK_PATH) ? base : base + WEBHOOK_PATH,
        active: true,
      },
      public: false,
      default_events: events,
      default_permissions: Object.fromEntries(grants),
    },
    unknownEvents: wanted.filter((it) => !PERMISSION_OF.has(it)),
  };
}

/** Where the manifest is posted. The API of github.com and of Enterprise Cloud has a host of its own. */
export function registrationUrl(apiUrl: string, organization: string | undefined, state: string) {
  const site = apiUrl.endsWith('/api/v3')
    ? apiUrl.slice(0, -'/api/v3'.length)
    : apiUrl.replace('://api.', '://');
  const owner =
    organization === undefined ? '' : `/organizations/${encodeURIComponent(organization)}`;
  return `${site}${owner}/settings/apps/new?state=${state}`;
}
