import { doctorReport } from '../contracts/doctor.js';
import { auditReport, type AuditOptions } from '../contracts/recovery.js';
import { explanation } from '../contracts/why.js';
import { DAY, parseDuration, SECOND } from '../platform/duration.js';
import { one } from './answers.js';
import type { Request } from './request.js';

// An audit takes as long as the log is. If the server falls silent, `fetch` gives up after 5 min.
const AUDIT = { path: ['audit'], minTimeoutMs: DAY, read: one(auditReport) };
const DOCTOR = { path: ['doctor'], minTimeoutMs: 20 * SECOND, read: one(doctorReport) };

export const checks = (request: Request) => ({
  /** Compares GitHub's delivery log with ours. `since` may be an age, such as `3d`. A gap is a result, not an error. */
  audit: ({ since, ...options }: Omit<AuditOptions, 'since'> & { since?: Date | string } = {}) => {
    const ageMs = typeof since === 'string' ? parseDuration(since) : undefined;
    const body = { ...options, since: ageMs === undefined ? since : new Date(Date.now() - ageMs) };
    return request({ ...AUDIT, method: 'POST', body });
  },
  /** Checks the set-up, as the server process sees it. A check that fails is a result, not an error. */
  doctor: () => request(DOCTOR),
  /** Takes `owner/repo#123`, a URL or a GUID. A thing that is not known has the kind `unknown`. */
  why: (thing: string) => request({ path: ['why'], query: { thing }, read: one(explanation) }),
});
