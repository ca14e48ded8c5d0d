import type { WorkflowRunSnapshot } from '../../../core/state/snapshots/workflow-run.js';

type RunFacts = Pick<
  WorkflowRunSnapshot,
  'id' | 'run_attempt' | 'status' | 'conclusion' | 'head_sha' | 'github_created_at'
>;

/** What GitHub says now. A fact that has not been asked for, or could not be had, is undefined. */
export interface RerunFacts {
  run: RunFacts;
  fromFork: boolean;
  /** The newest runs of the same workflow and branch. */
  siblings?: Pick<RunFacts, 'id' | 'github_created_at'>[];
  branchHead?: string;
}

export type RerunVerdict =
  | 'eligible'
  | 'not_cancelled'
  | 'too_old'
  | 'from_fork'
  | 'superseded'
  | 'branch_moved'
  | 'unverified';

/**
 * GitHub does not say why a run was cancelled. Often a newer one did it, and the two would cancel
 * each other for ever, or the old one would deploy an old commit. So every guard must be seen to hold.
 */
export function rerunVerdict(
  { run, fromFork, siblings, branchHead }: RerunFacts,
  expected: { attempt: number; maxAgeMs: number; nowMs: number },
): RerunVerdict {
  if (
    run.status !== 'completed' ||
    run.conclusion !== 'cancelled' ||
    run.run_attempt !== expected.attempt
  )
    return 'not_cancelled';
  const createdAt = run.github_created_at;
  if (createdAt === null) return 'unverified';
  if (expected.nowMs - Date.parse(createdAt) >= expected.maxAgeMs) return 'too_old';
  // Its branch is in another repository. One of the same name here says nothing about it.
  if (fromFork) return 'from_fork';
  if (
    siblings?.some(
      ({ id, github_created_at: at }) => BigInt(id) > BigInt(run.id) || (at ?? '') > createdAt,
    )
  )
    return 'superseded';
  if (!siblings?.some(({ id }) => id === run.id) || branchHead === undefined) return 'unverified';
  return branchHead === run.head_sha ? 'eligible' : 'branch_moved';
}
