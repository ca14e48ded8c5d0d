import type { Body } from '../bodies.js';
import { numberedPage } from '../paging.js';
import { found, NOT_FOUND, ok, refuse, type RepositoryCall, type Routes } from '../route.js';
import type { BranchRules, Schemas } from '../state.js';
import { headOf } from './repository.js';

function statusChecksBody({ checks = [], strict = false }: BranchRules) {
  return {
    enforcement_level: checks.length > 0 ? 'non_admins' : 'off',
    contexts: checks.map(({ context }) => context),
    checks: checks.map(({ context, app_id = null }) => ({ context, app_id })),
    strict,
  } satisfies Schemas['protected-branch-required-status-check'];
}

function rulesBody({
  checks,
  approvals,
  strict = false,
  mergeQueue,
}: BranchRules): Body<Schemas['repository-rule-detailed']>[] {
  const required_status_checks = checks?.map(({ context, app_id }) => ({
    context,
    integration_id: app_id,
  }));
  return [
    ...(checks
      ? [
          {
            type: 'required_status_checks' as const,
            parameters: { required_status_checks, strict_required_status_checks_policy: strict },
          },
        ]
      : []),
    ...(mergeQueue ? [{ type: 'merge_queue' as const }] : []),
    ...(approvals === undefined
      ? []
      : [
          {
            type: 'pull_request' as const,
            parameters: { required_approving_review_count: approvals },
          },
        ]),
  ];
}

export const branchRoutes: Routes<RepositoryCall> = {
  'GET /branches/(.+)/protection': ({ repository, state, captured: [name = ''] }) => {
    if (!('administration' in state.app.permissions))
      return refuse(403, 'Resource not accessible by integration');
    const rules = repository.protection[name];
    if (!rules) return refuse(404, 'Branch not protected');
    return ok({
      required_status_checks: statusChecksBody(rules),
      required_pull_request_reviews: { required_approving_review_count: rules.approvals ?? 0 },
    } satisfies Body<Schemas['branch-protection']>);
  },
  'GET /branches/(.+)': ({ repository, captured: [name = ''] }) =>
    found(headOf(repository, name), (sha): Body<Schemas['branch-with-protection']> => {
      const rules = repository.protection[name];
      return {
        name,
        commit: { sha },
        protected: Boolean(rules ?? repository.rulesets[name]),
        protection: {
          enabled: Boolean(rules),
          required_status_checks: { ...statusChecksBody(rules ?? {}), strict: undefined },
        },
      };
    }),
  'GET /rules/branches/(.+)': ({ url, repository, captured: [name = ''] }) =>
    numberedPage(url, rulesBody(repository.rulesets[name] ?? {}), (page) => page),
  'GET /compare/(.+)\\.\\.\\.(.+)': ({ repository, captured: [, sha] }) =>
    found(
      [...repository.pullRequests.values()].find(({ head }) => head.sha === sha),
      ({ behindBy }): Body<Schemas['commit-comparison']> => ({ behind_by: behindBy }),
    ),
  'GET /contents/?(.*)': ({ repository: { contents }, captured: [path = ''] }) => {
    const bytes = Object.hasOwn(contents, path) ? Buffer.from(contents[path] ?? '') : undefined;
    if (bytes)
      return ok({
        type: 'file',
        path,
        size: bytes.length,
        encoding: 'base64',
        content: bytes.toString('base64'),
      } satisfies Body<Schemas['content-file']>);
    const within = Object.keys(contents).filter((it) => path === '' || it.startsWith(`${path}/`));
    return within.length > 0 ? ok(within.map((it) => ({ type: 'file', path: it }))) : NOT_FOUND;
  },
};
