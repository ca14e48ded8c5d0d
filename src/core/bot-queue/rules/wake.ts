import { id, integer, login, object, text, type Fields } from '../../state/snapshots/fields.js';
import type { MovedPullRequest } from '../../state/tables/pull-requests.js';

export const WAKE_KINDS = ['pull_request', 'checks', 'reviews', 'comments', 'base'] as const;
export type WakeKind = (typeof WAKE_KINDS)[number];

/** How many events a bot is given for one pull request, and how much of a comment. */
export const MAX_EVENTS = 100;
export const MAX_COMMENT_CHARS = 4000;

/** Which pull requests: by id, one by its number, or the open ones with this head or this base. */
export interface Target {
  ids?: string[];
  number?: number | null;
  headSha?: string | null;
  /** With `headSha`: only if two of the commit's checks have one name. */
  ifNameRepeats?: boolean;
  baseRef?: string | null;
}

/** A reason to call the bots. One with no kinds concerns them all, whatever their `wakeOn`. */
export type Wake = Target & {
  kinds?: WakeKind[];
  repositoryId?: string | null;
  receivedAt?: Date;
  event?: {
    event: string;
    action: string | null;
    sender: string | null;
    guid: string;
    comment: string | null;
    commentCut: boolean;
  };
  /** The ids of the App that wrote a comment, where GitHub names it. */
  appIds?: (string | null)[];
  /** The bot that has seen this change already. */
  except?: string;
};

function targetOf(event: string, payload: Fields): Wake | undefined {
  const byId = (...kinds: WakeKind[]) => {
    const pullRequestId = id(object(payload.pull_request).id);
    return { kinds, ids: pullRequestId === null ? [] : [pullRequestId] };
  };
  // By the commit, since GitHub lists no pull request in a check of one from a fork.
  const byHead = (sha: unknown): Wake => ({ kinds: ['checks'], headSha: text(sha) });
  const issue = object(payload.issue);
  const ref = text(payload.ref);
  switch (event) {
    case 'pull_request':
      return byId('pull_request');
    case 'pull_request_review':
      return byId('reviews');
    case 'pull_request_review_thread':
      return byId('reviews', 'comments');
    case 'pull_request_review_comment':
      return byId('comments');
    case 'issue_comment':
      return issue.pull_request == null
        ? undefined
        : { kinds: ['comments'], number: integer(issue.number) };
    case 'check_run':
      return byHead(object(payload.check_run).head_sha);
    // "Re-run all checks". What the other actions say, the check runs' own events do too.
    case 'check_suite':
      return payload.action === 'rerequested'
        ? byHead(object(payload.check_suite).head_sha)
        : undefined;
    case 'status':
      return byHead(payload.sha);
    case 'push':
      return ref?.startsWith('refs/heads/')
        ? { kinds: ['base'], baseRef: ref.slice('refs/heads/'.length) }
        : undefined;
    default:
      return undefined;
  }
}

/** A new head brings other checks, which may have arrived before it. A new base ends the approvals. */
export function wakeOfMove({ id, hasOpened, hasNewHead, hasNewBase }: MovedPullRequest): Wake {
  if (hasOpened) return { ids: [id] };
  const kinds: WakeKind[] = hasNewBase ? ['base', 'reviews'] : [];
  return { ids: [id], kinds: hasNewHead ? [...kinds, 'checks'] : kinds };
}

/** Of the wake-ups that say the same of one commit or one base branch, only the last is kept. */
export function foldWakes(wakes: Wake[]): Wake[] {
  const keyOf = (wake: Wake) =>
    wake.baseRef != null || wake.ifNameRepeats
      ? JSON.stringify([wake.repositoryId, wake.baseRef, wake.headSha])
      : wake;
  const last = new Map(wakes.map((wake) => [keyOf(wake), wake]));
  return wakes.filter((wake) => last.get(keyOf(wake)) === wake);
}

export function wakesOf(event: string, payload: Fields, guid: string, receivedAt: Date): Wake[] {
  const target = targetOf(event, payload);
  if (!target) return [];
  const comment = object(payload.comment ?? payload.review);
  const body = text(comment.body);
  const app = object(comment.performed_via_github_app);
  const commentCut = (body?.length ?? 0) > MAX_COMMENT_CHARS;
  return [
    Object.assign(target, {
      repositoryId: id(object(payload.repository).id),
      receivedAt,
      appIds: [id(app.id), text(app.client_id)],
      event: {
        event,
        action: text(payload.action),
        sender: login(payload.sender),
        guid,
        // Read again, since the cut may fall inside a character.
        comment: commentCut ? text(body?.slice(0, MAX_COMMENT_CHARS)) : body,
        commentCut,
      },
    }),
  ];
}

/** Whether it is a comment by our own App, or by one of `botLogins`. */
export function isOwnComment(
  { kinds, appIds, event }: Wake,
  appId: string | undefined,
  botLogins: string[],
): boolean {
  if (kinds?.join() !== 'comments') return false;
  const sender = event?.sender?.toLowerCase();
  return (
    (appId !== undefined && appIds?.includes(appId) === true) ||
    botLogins.some((bot) => bot.toLowerCase() === sender)
  );
}
