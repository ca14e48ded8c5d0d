import { MAX_COMMENT_CHARS, type BotEvent, type WakeKind } from '../../../../contracts/bots.js';
import type { SubjectKindName } from '../../../../contracts/subjects.js';
import { id, login, object, text, type Fields } from '../../../../core/state/snapshots/fields.js';
import type { ParsedDelivery } from '../../../../core/state/snapshots/read-delivery.js';
import { botOfCheck, botOfComment } from '../../writes/rules/markers.js';

/** A reason to call the bots with some subjects of one kind. */
export interface Wake {
  kind: SubjectKindName;
  /** Subjects that are known to have a row. Without them, the kind finds those of `target`. */
  ids?: string[];
  target?: object;
  /** Of `wakeOn`. With none given, it concerns every bot. */
  reasons?: WakeKind[];
  /** Of several with the same target, only the last is kept. */
  folds?: boolean;
  /** If its target has no row yet, it is kept under this name until there is one. */
  earlyAs?: string;
  receivedAt?: Date;
  event?: BotEvent;
  /** The ids of the App that wrote a comment, where GitHub names it. */
  appIds?: (string | null)[];
  /** The bot that has seen this change already. */
  except?: string;
  /** The one bot that it is for. */
  only?: string;
  /** It is only for a bot whose last call saw a gap. */
  ifSawGap?: boolean;
  /** It is for many subjects at once, which go after those with an event of their own. */
  isSweep?: boolean;
  /** It comes of GitHub's answer, and so is part of a sweep for a bot whose sweep waits for that. */
  isCorrection?: boolean;
  /** What happened, as a write expects it: `labeled hold`. */
  change?: string;
  /** The bot whose marker the comment or check has. It is believed only if `actor` is our App. */
  writer?: string;
  actor?: string | null;
  isComment?: boolean;
}

function writerOf(event: string, payload: Fields): Pick<Wake, 'change' | 'writer' | 'actor'> {
  const { action, label, assignee, requested_reviewer, requested_team } = payload;
  if (event === 'issue_comment') {
    const writer = botOfComment(text(object(payload.comment).body));
    return { writer, actor: login(payload.sender) };
  }
  if (event === 'check_run' && (action === 'created' || action === 'completed')) {
    const { external_id, app } = object(payload.check_run);
    return {
      writer: botOfCheck(text(external_id)),
      actor: `${String(text(object(app).slug))}[bot]`,
    };
  }
  if (event === 'issues' && (action === 'opened' || action === 'edited'))
    return { writer: botOfComment(text(object(payload.issue).body)), actor: login(payload.sender) };
  if (event !== 'pull_request' && event !== 'issues') return {};
  const team = text(object(requested_team).slug);
  const what =
    text(object(label).name) ?? login(assignee ?? requested_reviewer) ?? (team && `/${team}`);
  return { change: [text(action), what?.toLowerCase()].filter(Boolean).join(' ') };
}

/** What a bot is told of a delivery. */
export function eventOf({ id: guid, event, payload, receivedAt }: ParsedDelivery) {
  const comment = object(payload.comment ?? payload.review);
  const body = text(comment.body);
  const app = object(comment.performed_via_github_app);
  const commentCut = (body?.length ?? 0) > MAX_COMMENT_CHARS;
  return {
    receivedAt,
    isComment: event === 'issue_comment' || event === 'pull_request_review_comment',
    ...writerOf(event, payload),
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
  };
}

export const targetOf = ({ kind, target }: Wake) => JSON.stringify([kind, target]);

export function foldWakes(wakes: Wake[]): Wake[] {
  const keyOf = (wake: Wake) => (wake.folds ? targetOf(wake) : wake);
  const last = new Map(wakes.map((wake) => [keyOf(wake), wake]));
  return wakes.filter((wake) => last.get(keyOf(wake)) === wake);
}

/** Whether it is a comment by our own App, or by one of `botLogins`. One that a bot has wished for wakes the others. */
export function isOwnComment(
  { isComment, appIds, event, writer }: Wake,
  appId: string | undefined,
  botLogins: string[],
): boolean {
  if (!isComment || writer !== undefined) return false;
  const sender = event?.sender?.toLowerCase();
  return (
    (appId !== undefined && appIds?.includes(appId) === true) ||
    botLogins.some((bot) => bot.toLowerCase() === sender)
  );
}
