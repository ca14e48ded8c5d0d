import {
  id,
  integer,
  list,
  object,
  text,
  type Fields,
} from '../../../../core/state/snapshots/fields.js';

/** What branch protection, or the rulesets, ask of a pull request. Null is unknown. */
export interface Requirements {
  checks: { name: string; appId: string | null }[] | null;
  approvals: number | null;
  mustBeUpToDate: boolean | null;
}

export const UNKNOWN: Requirements = { checks: null, approvals: null, mustBeUpToDate: null };
const NONE: Requirements = { checks: [], approvals: 0, mustBeUpToDate: false };

const toCheck = (name: unknown, appId: unknown) => ({ name: text(name) ?? '', appId: id(appId) });

/** From a branch's own answer, which has the required checks and nothing else. */
export function ofBranch(branch: Fields): Requirements {
  const protection = object(branch.protection);
  if (branch.protected === false || protection.enabled === false) return NONE;
  if (protection.required_status_checks == null) return UNKNOWN;
  return { ...UNKNOWN, checks: ofProtection(protection).checks };
}

export function ofProtection(protection: Fields): Requirements {
  const required = object(protection.required_status_checks);
  const checks = list(required.checks)
    .map(object)
    .map(({ context, app_id }) => toCheck(context, app_id));
  const others = list(required.contexts).filter((name) => !checks.some((it) => it.name === name));
  return {
    checks:
      required.enforcement_level === 'off'
        ? []
        : [...checks, ...others.map((name) => toCheck(name, null))],
    approvals:
      integer(object(protection.required_pull_request_reviews).required_approving_review_count) ??
      0,
    mustBeUpToDate: required.strict === true,
  };
}

export function ofRules(rules: Fields[]): Requirements {
  const of = (type: string) =>
    rules.filter((it) => it.type === type).map((it) => object(it.parameters));
  const statusRules = of('required_status_checks');
  return {
    checks: statusRules
      .flatMap((it) => list(it.required_status_checks).map(object))
      .map(({ context, integration_id }) => toCheck(context, integration_id)),
    approvals: Math.max(
      0,
      ...of('pull_request').map((it) => integer(it.required_approving_review_count) ?? 0),
    ),
    mustBeUpToDate: statusRules.some((it) => it.strict_required_status_checks_policy === true),
  };
}

/** Both apply, so what either leaves unknown is unknown. */
export function combineRequirements(a: Requirements, b: Requirements): Requirements {
  const checks = a.checks && b.checks && [...a.checks, ...b.checks];
  const strict = [a.mustBeUpToDate, b.mustBeUpToDate];
  return {
    checks: checks && [...new Map(checks.map((it) => [JSON.stringify(it), it])).values()],
    approvals:
      a.approvals === null || b.approvals === null ? null : Math.max(a.approvals, b.approvals),
    mustBeUpToDate: strict.includes(true) || (strict.includes(null) ? null : false),
  };
}
