import { judgeRequired, type Mergeability } from '../../../contracts/reads.js';
import { id, object, text } from '../../../core/state/snapshots/fields.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import { HOUR, MINUTE, SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { allPages } from '../../../platform/github/pages.js';
import { readStates } from '../subjects/pull-request/states.js';
import { readCached, type Source } from './cache.js';
import type { Read } from './read.js';
import {
  combineRequirements,
  ofBranch,
  ofProtection,
  ofRules,
  UNKNOWN,
  type Requirements,
} from './rules/requirements.js';
import type { Invalidation } from './store.js';

/** For a push whose event is dropped. */
const KEPT_MS = 10 * MINUTE;

/** A refusal makes its part unknown, and is noted. */
const noting =
  <Value>(unknown: string[], fallback: Value, fix: string) =>
  (error: unknown): Value => {
    if (!isRefusal(error)) throw error;
    unknown.push(`${describeError(error)}. ${fix}`);
    return fallback;
  };

type Position = Pick<Mergeability, 'hasConflicts' | 'isBehind' | 'unknown'>;

export const positionSource: Source<[baseRef: string, number: number], Position> = {
  name: 'position',
  wakesReaders: true,
  async fetch({ rest, at, conditional, unchangedMs }, [baseRef, pull_number], headSha) {
    const unknown: string[] = [];
    const [pull, isBehind] = await Promise.all([
      conditional(
        'pull',
        (headers) => rest.pulls.get({ ...at, pull_number, headers }),
        ({ head, base, mergeable, state }) => ({ of: `${head.sha} ${base.ref}`, mergeable, state }),
      ),
      conditional(
        'compare',
        // Only the first page has the files.
        (headers) =>
          rest.repos.compareCommitsWithBasehead({
            ...at,
            basehead: `${baseRef}...${String(headSha)}`,
            per_page: 1,
            page: 2,
            headers,
          }),
        ({ behind_by }) => behind_by > 0,
      ).catch(noting(unknown, null, 'Telling whether it is behind needs contents:read.')),
    ]);
    const isKnown =
      pull.of === `${String(headSha)} ${baseRef}` && typeof pull.mergeable === 'boolean';
    if (!isKnown) unknown.push('GitHub has not worked out whether it has conflicts.');
    const rechecks = !isKnown && pull.state === 'open';
    return {
      value: { hasConflicts: isKnown ? !pull.mergeable : null, isBehind, unknown },
      // Waiting as long as it has been unknown doubles the wait.
      keptMs: rechecks ? Math.min(Math.max(unchangedMs, SECOND), HOUR) : KEPT_MS,
      rechecks,
    };
  },
};

export const requirementsSource: Source<[branch: string], Requirements & { unknown: string[] }> = {
  name: 'requirements',
  wakesReaders: true,
  async fetch({ rest, at, conditional, config }, [branch]) {
    const unknown: string[] = [];
    const of = { ...at, branch };
    async function readProtection(): Promise<Requirements> {
      const brief = await conditional(
        'branch',
        (headers) => rest.repos.getBranch({ ...of, headers }),
        ofBranch,
      ).catch(noting(unknown, UNKNOWN, "Reading a branch's required checks needs contents:read."));
      if (brief.approvals !== null) return brief;
      return conditional(
        'protection',
        (headers) => rest.repos.getBranchProtection({ ...of, headers }),
        ofProtection,
      ).catch(
        noting(
          unknown,
          brief,
          "Reading the rest of a branch's protection needs administration:read.",
        ),
      );
    }
    const readRules = async () =>
      ofRules(
        await allPages((page) =>
          conditional(
            `rules ${page.page}`,
            (headers) => rest.repos.getBranchRules({ ...of, ...page, headers }),
            (rules) => rules.map(object),
          ),
        ),
      );
    const parts = await Promise.all([
      readProtection(),
      readRules().catch(noting(unknown, UNKNOWN, 'Its rulesets are not known.')),
    ]);
    return {
      value: { ...combineRequirements(...parts), unknown: unknown.sort() },
      keptMs: config.settings.bots.permissionsKeptFor,
    };
  },
};

export function mergeabilityInvalidations({ event, payload }: ParsedDelivery): Invalidation[] {
  const repositoryId = id(object(payload.repository).id);
  const ref = text(payload.ref);
  if (event === 'push' && ref?.startsWith('refs/heads/'))
    return [{ key: ['position', ref.slice('refs/heads/'.length)], repositoryId }];
  if (!/^(branch_protection_(rule|configuration)|repository_ruleset)$/.test(event)) return [];
  return [
    {
      key: ['requirements'],
      repositoryId,
      ownerId: id(object(payload.organization).id),
      rechecks: true,
    },
  ];
}

export const mergeability: Read<'mergeability'> = async (context) => {
  const { id, number, baseRef, headSha } = context.subject;
  const [position, required, [state]] = await Promise.all([
    readCached(context, positionSource, [String(baseRef), Number(number)], headSha),
    readCached(context, requirementsSource, [String(baseRef)]),
    readStates(context, [id]),
  ]);
  const checks = state?.pullRequest.headSha === headSha ? state.checks : [];
  return {
    ...position,
    mustBeUpToDate: required.mustBeUpToDate,
    requiredChecks: required.checks?.map((it) => judgeRequired(it, checks)) ?? null,
    requiredApprovals: required.approvals,
    unknown: [...position.unknown, ...required.unknown],
  };
};
