import { id, integer, login, object, text, type Fields } from '../../state/snapshots/fields.js';

export const WAKE_KINDS = ['pull_request', 'checks', 'reviews', 'comments', 'base'] as const;
export type WakeKind = (typeof WAKE_KINDS)[number];

/** How many events a bot is given for one pull request, and how much of a comment. */
export const MAX_EVENTS = 100;
export const MAX_COMMENT_CHARS = 4000;

/** Which pull requests: one by its id or number, or the open ones with this head or this base. */
type Target =
  | { pullRequestId: string | null }
  | { number: number | null }
  | { headSha: string | null }
  | { baseRef: string | null };

/** A reason to call the bots. One with no kind concerns them all, whatever their `wakeOn`. */
export type Wake = Target & {
  kind?: WakeKind;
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

function targetOf(event: string, payload: Fields): (Target & { kind: WakeKind }) | undefined {
  const pullRequestId = () => id(object(payload.pull_request).id);
  const issue = object(payload.issue);
  const ref = text(payload.ref);
  switch (event) {
    case 'pull_request':
      return { kind: 'pull_request', pullRequestId: pullRequestId() };
    case 'pull_request_review':
      return { kind: 'reviews', pullRequestId: pullRequestId() };
    case 'pull_request_review_comment':
      return { kind: 'comments', pullRequestId: pullRequestId() };
    case 'issue_comment':
      return issue.pull_request == null
        ? undefined
        : { kind: 'comments', number: integer(issue.number) };
    // By the commit, since GitHub lists no pull request in a check run of one from a fork.
    case 'check_run':
      return { kind: 'checks', headSha: text(object(payload.check_run).head_sha) };
    case 'status':
      return { kind: 'checks', headSha: text(payload.sha) };
    case 'push':
      return ref?.startsWith('refs/heads/')
        ? { kind: 'base', baseRef: ref.slice('refs/heads/'.length) }
        : undefined;
    default:
      return undefined;
  }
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
  { kind, appIds, event }: Wake,
  appId: string | undefined,
  botLogins: string[],
): boolean {
  if (kind !== 'comments') return false;
  const sender = event?.sender?.toLowerCase();
  return (
    (appId !== undefined && appIds?.includes(appId) === true) ||
    botLogins.some((bot) => bot.toLowerCase() === sender)
  );
}
