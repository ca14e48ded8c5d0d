import { hash } from 'node:crypto';
import { id, integer, object, text, type Fields } from '../../state/snapshots/fields.js';
import { REPAIR_EVENT } from './repair-event.js';

/** A subject is a key of an index, and a ref may be of any length. */
const MAX_REF_CHARS = 200;

const KINDS_BY_ID = ['workflow_run', 'workflow_job', 'check_run'];

/** A pull request's comments name it by its number alone, since as an issue it has another id. */
export const numberedSubject = (repositoryId: string | null, number: number) =>
  `issue:${repositoryId ?? ''}:${number}`;

/** What an event is about. Deliveries about one subject are forwarded in order. */
export function subjectOfEvent(event: string, payload: Fields): string | null {
  const isAbout = (kind: string) => event === kind || (event === REPAIR_EVENT && kind in payload);
  const repositoryId = id(object(payload.repository).id);
  if (isAbout('pull_request') || /^(pull_request_review|issues$|issue_comment$)/.test(event)) {
    const number = integer(object(payload.pull_request ?? payload.issue).number);
    return number === null ? null : numberedSubject(repositoryId, number);
  }
  if (event === 'push') {
    const ref = text(payload.ref);
    if (ref === null) return null;
    return `ref:${repositoryId ?? ''}:${ref.length > MAX_REF_CHARS ? hash('sha256', ref) : ref}`;
  }
  const kind = KINDS_BY_ID.find(isAbout);
  const subjectId = kind && id(object(payload[kind]).id);
  return subjectId ? `${kind}:${subjectId}` : null;
}
