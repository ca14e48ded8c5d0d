import type { Problem } from '../../../runtime/health/report.js';
import type { Observation } from './alert.js';

/**
 * The result of one health check. The observation drives the alert on its subject. The problem, if
 * there is one, is shown by `status`, `/healthz` and the overview. `/healthz` needs no token, and
 * shows only the problem's level and summary, so a private name belongs in the detail.
 */
export interface HealthFinding extends Observation {
  problem?: Omit<Problem, 'subject'>;
}

/** A finding whose alert has this `state` while there is a problem, and says `okText` once it ends. */
export function healthFinding(
  subject: string,
  problem: HealthFinding['problem'],
  state: string,
  okText: string,
): HealthFinding {
  if (!problem) return { subject, state: 'ok', text: okText };
  const { level, summary, detail } = problem;
  const text = detail === null ? `${summary}.` : `${summary}: ${detail}`;
  return { subject, state, text, severity: level === 'failing' ? 'critical' : 'warning', problem };
}
