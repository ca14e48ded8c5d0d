import type { WakeKind } from '../../../../../contracts/bots.js';
import type { Changes, MovedPullRequest } from '../../../../../core/state/changes.js';
import { id, integer, object, text } from '../../../../../core/state/snapshots/fields.js';
import type { ParsedDelivery } from '../../../../../core/state/snapshots/read-delivery.js';
import { eventOf, type Wake } from '../../../queue/rules/wake.js';
import { commitOfCheck } from '../../rules/checks.js';

/** One by its id or its number, or the open ones with this head or this base. */
export interface Target {
  repositoryId: string | null;
  id?: string | null;
  number?: number | null;
  headSha?: string | null;
  /** With `headSha`: only if two of the commit's checks have one name. */
  ifNameRepeats?: boolean;
  baseRef?: string | null;
}

const kind = 'pull_request';

function wakeOf({ event, payload }: ParsedDelivery): Wake | undefined {
  const repositoryId = id(object(payload.repository).id);
  const of = (
    reasons: WakeKind[],
    target: Omit<Target, 'repositoryId'>,
    more?: Partial<Wake>,
  ): Wake => ({
    kind,
    reasons,
    target: { repositoryId, ...target },
    ...more,
  });
  const pullRequestId = id(object(payload.pull_request).id);
  const byId = (...reasons: WakeKind[]) =>
    pullRequestId === null
      ? undefined
      : of(reasons, { id: pullRequestId }, { earlyAs: pullRequestId });
  // By the commit, since GitHub lists no pull request in a check of one from a fork.
  const byHead = (sha: unknown) => of(['checks'], { headSha: text(sha) });
  const issue = object(payload.issue);
  const ref = text(payload.ref);
  switch (event) {
    case 'pull_request':
      return {
        kind,
        reasons: ['pull_request'],
        ids: pullRequestId === null ? [] : [pullRequestId],
      };
    case 'pull_request_review':
      return byId('reviews');
    case 'pull_request_review_thread':
      return byId('reviews', 'comments');
    case 'pull_request_review_comment':
      return byId('comments');
    case 'issue_comment': {
      const number = integer(issue.number);
      const earlyAs = `${String(repositoryId)}#${String(number)}`;
      return issue.pull_request == null ? undefined : of(['comments'], { number }, { earlyAs });
    }
    case 'workflow_run':
      return payload.action === 'completed'
        ? byHead(object(payload.workflow_run).head_sha)
        : undefined;
    case 'push':
      return ref?.startsWith('refs/heads/')
        ? of(['base'], { baseRef: ref.slice('refs/heads/'.length) }, { folds: true, isSweep: true })
        : undefined;
    default: {
      const sha = commitOfCheck(event, payload);
      return sha === null ? undefined : byHead(sha);
    }
  }
}

export function wakesOf(delivery: ParsedDelivery): Wake[] {
  const wake = wakeOf(delivery);
  return wake ? [Object.assign(wake, eventOf(delivery))] : [];
}

/** A new head brings other checks, which may have arrived before it. A new base ends the approvals. */
function wakeOfMove({ id, hasOpened, hasNewHead, hasNewBase }: MovedPullRequest): Wake {
  if (hasOpened) return { kind, ids: [id] };
  const reasons: WakeKind[] = hasNewBase ? ['base', 'reviews'] : [];
  return { kind, ids: [id], reasons: hasNewHead ? [...reasons, 'checks'] : reasons };
}

export function wakesOfChanges({
  moved = [],
  relabelled = [],
  recounted = [],
  rerun = [],
  corrected,
}: Changes): Wake[] {
  const ids = corrected?.pullRequestIds ?? [];
  const except = corrected?.askedBy;
  // What a bot's own refresh finds goes first for the others, since its merge waits only for such calls.
  const correction = { kind, except, isCorrection: except === undefined } as const;
  return [
    ...moved.map(wakeOfMove),
    { kind, reasons: ['pull_request'], ids: relabelled, isSweep: true },
    { kind, reasons: ['reviews'], ids: recounted },
    ...rerun.map((commit): Wake => ({
      kind,
      reasons: ['checks'],
      target: { ...commit, ifNameRepeats: true },
      folds: true,
    })),
    { ...correction, ids, ifSawGap: corrected?.isSame, isSweep: ids.length > 1 },
    ...(corrected?.commit ? [{ ...correction, target: corrected.commit }] : []),
  ];
}
