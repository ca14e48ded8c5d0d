import type { AuditReport } from '../../../contracts/recovery.js';
import { withCommas } from '../../../platform/text/counted.js';

export function summarizeAudit({
  logged,
  held,
  problems,
}: Pick<AuditReport, 'logged' | 'held' | 'problems'>): Pick<AuditReport, 'status' | 'summary'> {
  const missing = logged - held;
  const isPartial = problems.length > 0;
  const counts = `GitHub logged ${isPartial ? 'at least ' : ''}${withCommas(logged)}; we hold ${withCommas(held)}`;
  if (missing > 0) {
    const rest =
      missing === 1
        ? 'here is the other 1, and when it expires'
        : `here are the other ${withCommas(missing)}, and when they expire`;
    return { status: 'gap', summary: `${counts}; ${rest}.` };
  }
  return isPartial
    ? {
        status: 'unknown',
        summary: `${counts}; not all of the log could be read, so some may be missing.`,
      }
    : { status: 'complete', summary: `${counts}; there is no gap.` };
}
