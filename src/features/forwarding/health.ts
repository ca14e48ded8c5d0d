import { countedObservation } from '../../core/alerts/rules/alert.js';
import { healthFinding, type HealthFinding } from '../../core/alerts/rules/finding.js';
import type { HealthParts } from '../../core/feature.js';
import { judgeDestinations } from './destinations.js';
import { isInTrouble } from './rules/state.js';

export async function destinationsHealth(parts: HealthParts): Promise<HealthFinding[]> {
  return (await judgeDestinations(parts)).flatMap(({ stored, verdict }) => {
    const { name, recentlySetAside } = stored;
    const { state, detail } = verdict;
    const summary = `The destination ${name} is ${state === 'rejecting' ? 'rejecting deliveries' : state}`;
    return [
      healthFinding(
        `destination:${name}`,
        isInTrouble(verdict) ? { level: 'degraded', summary, detail } : undefined,
        state,
        `The destination ${name} ${state === 'paused' ? 'is paused' : 'takes deliveries again'}.`,
      ),
      countedObservation(
        `forwards:${name}`,
        recentlySetAside,
        `Forwards to ${name} that were set aside in the last day`,
        'GET /api/v1/deliveries?forward=set_aside',
      ),
    ];
  });
}
