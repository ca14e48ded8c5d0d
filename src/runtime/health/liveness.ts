import { DAY, MINUTE } from '../../platform/duration.js';

/** A loop's time limits, which all derive from its longest healthy cycle. */
export interface Liveness {
  /** The longest from the end of one cycle to the end of the next. It is the start-up grace too. */
  thresholdMs: number;
  /** For its HealthChecks check. */
  checkPeriodMs: number;
  checkGraceMs: number;
}

/** The range that HealthChecks takes. */
const forHealthChecks = (ms: number) => Math.min(Math.max(ms, MINUTE), 365 * DAY);

export function deriveLiveness(loop: {
  sleepMs: number;
  worstCycleMs: number;
  slackMs: number;
  pingIntervalMs: number;
}): Liveness {
  const { sleepMs, worstCycleMs, slackMs, pingIntervalMs } = loop;
  return {
    thresholdMs: sleepMs + worstCycleMs + slackMs,
    // Runs that start within the ping interval are not pinged, and the last of them may be the worst.
    checkPeriodMs: forHealthChecks(pingIntervalMs + worstCycleMs + sleepMs),
    // After `/start`, the success must come within the grace.
    checkGraceMs: forHealthChecks(worstCycleMs + slackMs),
  };
}
