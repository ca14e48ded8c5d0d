import { id, integer, login, object, text, time, type Fields } from './fields.js';
import { isApp } from './review.js';

/** An issue or a pull request, as comments name it. */
export interface Thread {
  repositoryId: string | null;
  number: number | null;
}

/** That something happened in a thread. */
export interface Activity extends Thread {
  at: string;
  /** Null for an App. */
  person: string | null;
  /** When its `opened` event was received. */
  openedAt?: Date;
}

const EVENTS = /^(pull_request(_review(_comment|_thread)?)?|issues|issue_comment)$/;

export function activityOf(event: string, payload: Fields, receivedAt: Date): Activity[] {
  if (!EVENTS.test(event)) return [];
  const subject = object(payload.pull_request ?? payload.issue);
  const sender = login(payload.sender) ?? '';
  const times = [
    subject.updated_at,
    object(payload.comment).updated_at,
    object(payload.review).submitted_at,
  ];
  return [
    {
      repositoryId: id(object(payload.repository).id),
      number: integer(subject.number),
      at:
        times
          .flatMap((it) => time(it) ?? [])
          .sort()
          .at(-1) ?? receivedAt.toISOString(),
      person: isApp(sender, text(object(payload.sender).type)) ? null : sender,
      ...(payload.action === 'opened' && { openedAt: receivedAt }),
    },
  ];
}
