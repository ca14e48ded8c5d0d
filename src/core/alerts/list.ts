import {
  alertFilter,
  alertSubjectItem,
  type AlertFilter,
  type AlertSubjectItem,
} from '../../contracts/alerts.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import { defineList } from '../../platform/postgres/list.js';
import type { AdminParts } from '../feature.js';

const NEVER_FAILED = 'It has not failed.';
const DEADLINE_MS = 3 * SECOND;

export const alertList = defineList({
  item: alertSubjectItem,
  computed: {
    firing: `state <> 'ok'`,
    suspectedState: `suspicion ->> 'state'`,
    // The text for a healthy check is that of its recovery.
    detail: `CASE WHEN state = 'ok' AND alerted_at IS NULL THEN '${NEVER_FAILED}' ELSE detail END`,
  },
  // `$1` holds the subjects that are kept in memory.
  from: `(SELECT subject, state, severity, detail, since, alerted_at, suspicion, observed_at FROM alert_subjects
    UNION ALL SELECT * FROM jsonb_to_recordset($1) AS unstored (subject text, state text, severity text, detail text,
      since timestamptz, "alertedAt" timestamptz, suspicion jsonb, "observedAt" timestamptz)) AS subjects`,
  filters: alertFilter,
  conditions: {
    firing: `(state <> 'ok') = ?`,
    recovered: `(state = 'ok' AND alerted_at IS NOT NULL) = ?`,
  },
  orderBy: ['subject'],
  direction: 'ASC',
});

/** While PostgreSQL is down it gives only those in memory, provided that the alert for that outage is among them. */
export async function listAlerts(
  { db, monitor }: Pick<AdminParts, 'db' | 'monitor'>,
  query: AlertFilter & PageRequest,
): Promise<Page<AlertSubjectItem>> {
  const unstored = monitor.unstoredAlerts();
  const listing = alertList.page(db, query, [['?::jsonb IS NOT NULL', JSON.stringify(unstored)]]);
  return withDeadline(listing, DEADLINE_MS, 'PostgreSQL').catch((error: unknown) => {
    if (!unstored.some(({ subject, state }) => subject === 'postgres' && state !== 'ok'))
      throw error;
    const items = unstored
      .filter(({ alertedAt }) => alertedAt !== null)
      .map((subject) => ({
        ...subject,
        firing: subject.state !== 'ok',
        suspectedState: subject.suspicion?.state ?? null,
      }))
      .filter(({ firing }) => (query.firing ?? firing) === firing && query.recovered !== firing);
    return { items, nextCursor: null };
  });
}
