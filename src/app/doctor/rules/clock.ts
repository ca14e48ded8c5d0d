import { failed, ok, warning, type Finding } from '../../../core/doctor/rules/finding.js';
import { describeDuration, SECOND } from '../../../platform/duration.js';
import type { ClockReading } from '../../../platform/github/clock.js';

/** An App's tokens are dated 30 s back, so GitHub refuses those of a clock that is further ahead. */
const FAILING_SKEW_MS = 30 * SECOND;
const WARNING_SKEW_MS = 5 * SECOND;

/** It counts only the skew that a slow answer cannot explain. */
export function judgeClock(whose: string, reading: ClockReading): Finding {
  const aheadMs = reading.askedAtMs - reading.theirsMs - reading.precisionMs;
  const behindMs = reading.theirsMs - reading.answeredAtMs;
  const skewMs = Math.max(aheadMs, behindMs);
  if (skewMs <= WARNING_SKEW_MS)
    return ok(`This clock is within ${describeDuration(WARNING_SKEW_MS)} of ${whose}'s.`);
  return (skewMs > FAILING_SKEW_MS ? failed : warning)(
    `This clock is ${describeDuration(skewMs)} ${aheadMs > 0 ? 'ahead of' : 'behind'} ${whose}'s.`,
    'Turn on time synchronisation on the machine whose clock is wrong: `timedatectl set-ntp true`.',
  );
}
