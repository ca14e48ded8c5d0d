import { describeDuration } from '../../platform/duration.js';
import { countedObservation } from '../alerts/rules/alert.js';
import { healthFinding, type HealthFinding } from '../alerts/rules/finding.js';
import type { HealthParts } from '../feature.js';
import { readBacklog } from './store/backlogs.js';

export async function deliveriesHealth({ db, config }: HealthParts): Promise<HealthFinding[]> {
  const { oldestPendingAt, recentlyDead } = await readBacklog(db);
  const ageMs = oldestPendingAt ? Date.now() - oldestPendingAt.getTime() : 0;
  const summary = `A delivery has been pending for ${describeDuration(ageMs)}`;
  const isLate = ageMs > config.settings.health.maxPendingAge;
  return [
    healthFinding(
      'backlog',
      isLate ? { level: 'degraded', summary, detail: null } : undefined,
      'growing',
      'Deliveries are applied promptly again.',
    ),
    countedObservation(
      'dead-deliveries',
      recentlyDead,
      'Dead deliveries in the last day',
      'GET /api/v1/deliveries?state=dead',
    ),
  ];
}
