import type { AlertSubjectItem, Severity } from '../../../contracts/alerts.js';
import { MINUTE } from '../../../platform/duration.js';
import { storableText } from '../../../platform/text/safe-text.js';

/** One result of checking one subject. */
export interface Observation {
  subject: string;
  /** `ok` is healthy. Any other word fires. */
  state: string;
  text: string;
  /** The default is `warning`. A change of severity is a change. */
  severity?: Severity;
  /** A network result, which is believed only when it comes several times in a row. */
  flaps?: boolean;
  /** Results with one id count once, so that the retry of a step confirms nothing. */
  observationId?: string;
  /** Set by a watcher that checks seldom: the time until its next check. */
  nextInMs?: number;
}

export interface AlertPolicy {
  remindEvery: number;
  confirmations: number;
  forgetAfter: number;
}

export interface Subject extends Omit<AlertSubjectItem, 'firing' | 'suspectedState'> {
  suspicion: { state: string; count: number; observationId: string | null } | null;
  forgetAt: Date;
}

export interface Alert {
  kind: 'change' | 'reminder' | 'recovery' | 'withdrawal' | 'overflow';
  subject: string;
  state: string;
  previousState: string | null;
  severity: Severity | null;
  detail: string;
  time: string;
}

/** The result of evaluating observations. If nothing changed, all three lists are empty. */
export interface Evaluation {
  changed: Subject[];
  forgotten: string[];
  alerts: Alert[];
}

const MAX_SUBJECT_CHARS = 600;
const MAX_DETAIL_CHARS = 1000;

export const subjectKey = (subject: string) => storableText(subject.slice(0, MAX_SUBJECT_CHARS));

/** The state machine. `known` has the observed subjects, and any that may be due to be forgotten. */
export function evaluateObservations(
  known: readonly Subject[],
  observations: readonly Observation[],
  policy: AlertPolicy,
  now: Date,
): Evaluation {
  const subjects = new Map(known.map((subject) => [subject.subject, subject]));
  const changed = new Map<string, Subject>();
  const alerts: Alert[] = [];
  for (const observation of observations) {
    const key = subjectKey(observation.subject);
    const before = subjects.get(key);
    const { after, kind } = advance(before, observation, policy, now);
    if (after === before) continue;
    subjects.set(key, after);
    changed.set(key, after);
    if (kind === undefined) continue;
    const { subject, state, severity, detail } = after;
    // A subject that starts out wrong was never known to be well.
    const previousState = before?.state ?? null;
    alerts.push({ kind, subject, state, previousState, severity, detail, time: now.toISOString() });
  }
  const gone = forgetSubjects(
    [...subjects.values()].filter(({ forgetAt }) => forgetAt <= now),
    now,
  );
  return { ...gone, changed: [...changed.values()], alerts: [...alerts, ...gone.alerts] };
}

/** A subject that was firing gets a withdrawal alert, since its recovery alert will never come. */
export function forgetSubjects(subjects: readonly Subject[], now: Date): Evaluation {
  return {
    changed: [],
    forgotten: subjects.map(({ subject }) => subject),
    alerts: subjects
      .filter(({ state }) => state !== 'ok')
      .map(({ subject, state }) => ({
        kind: 'withdrawal',
        subject,
        state: 'unwatched',
        previousState: state,
        severity: null,
        detail: 'Nothing watches it any more.',
        time: now.toISOString(),
      })),
  };
}

/** Returns `before` itself if there is nothing worth writing. */
function advance(
  before: Subject | undefined,
  observation: Observation,
  policy: AlertPolicy,
  now: Date,
): { after: Subject; kind?: Alert['kind'] } {
  const { state, flaps = false, observationId = null, nextInMs = 0 } = observation;
  const severity = state === 'ok' ? null : (observation.severity ?? 'warning');
  const detail = storableText(observation.text.slice(0, MAX_DETAIL_CHARS));
  const elapsedMs = (time: Date | null) => now.getTime() - (time?.getTime() ?? 0);
  const observed: Subject = {
    ...(before ?? { state: 'ok', severity: null, detail: '', since: now, alertedAt: null }),
    subject: subjectKey(observation.subject),
    suspicion: null,
    observedAt: now,
    forgetAt: new Date(now.getTime() + nextInMs + policy.forgetAfter),
  };

  if (state !== observed.state && flaps) {
    const earlier = before?.suspicion?.state === state ? before.suspicion : undefined;
    const isRepeat = observationId !== null && earlier?.observationId === observationId;
    const count = (earlier?.count ?? 0) + (isRepeat ? 0 : 1);
    if (count < policy.confirmations) {
      return { after: { ...observed, suspicion: { state, count, observationId } } };
    }
  }
  if (state !== observed.state || severity !== observed.severity) {
    const since = state === observed.state ? observed.since : now;
    return {
      after: { ...observed, state, severity, detail, since, alertedAt: now },
      kind: state === 'ok' ? 'recovery' : 'change',
    };
  }
  if (state !== 'ok' && elapsedMs(observed.alertedAt) >= policy.remindEvery) {
    return { after: { ...observed, detail, alertedAt: now }, kind: 'reminder' };
  }
  // A text that counts seconds differs at every check, and must not cost a write each time.
  const isFresh =
    before?.suspicion === null &&
    before.forgetAt > now &&
    elapsedMs(before.observedAt) < Math.min(MINUTE, policy.forgetAfter / 4);
  return { after: isFresh ? before : { ...observed, detail } };
}

/** The state changes at each power of ten, so that a flood makes a few alerts and not thousands. */
export function countedObservation(
  subject: string,
  count: number,
  title: string,
  route: string,
): Observation {
  if (count === 0) return { subject, state: 'ok', text: `${title}: none.` };
  const state = `${10 ** Math.floor(Math.log10(count))} or more`;
  return {
    subject,
    state,
    severity: 'warning',
    text: `${title}: ${count}. ${route} has the reasons.`,
  };
}
