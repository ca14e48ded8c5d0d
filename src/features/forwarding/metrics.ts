import { DESTINATION_STATES, type DestinationItem } from '../../contracts/destinations.js';
import type { HealthParts } from '../../core/feature.js';
import { SECOND } from '../../platform/duration.js';
import { counter, epochSeconds, gauge, oneOf, type Family } from '../../platform/metrics.js';
import { listDestinations } from './destinations.js';

export async function destinationMetrics(parts: HealthParts): Promise<Family[]> {
  const items = await listDestinations(parts);
  const each = (read: (item: DestinationItem) => number | undefined, labels = {}) =>
    items.map((item) => ({ labels: { destination: item.name, ...labels }, value: read(item) }));
  return [
    gauge(
      'hookwarden_destination_state',
      'The state of a destination.',
      items.flatMap(({ name, state }) =>
        oneOf('state', DESTINATION_STATES, state, { destination: name }),
      ),
    ),
    gauge(
      'hookwarden_destination_backlog',
      'Pending forwards.',
      each(({ backlog }) => backlog),
    ),
    gauge(
      'hookwarden_destination_set_aside',
      'Forwards that are set aside.',
      each(({ setAside }) => setAside),
    ),
    gauge(
      'hookwarden_destination_oldest_forward_age_seconds',
      'The age of the oldest pending forward, or 0.',
      each(({ oldestForwardAt }) =>
        oldestForwardAt ? (Date.now() - oldestForwardAt.getTime()) / SECOND : 0,
      ),
    ),
    gauge(
      'hookwarden_destination_last_success_timestamp_seconds',
      'When a destination last accepted a post.',
      each(({ lastSuccessAt }) => epochSeconds(lastSuccessAt)),
    ),
    gauge(
      'hookwarden_destination_latency_seconds',
      'A moving average of the time that a destination takes to answer.',
      each(({ latencyMs }) => (latencyMs === null ? undefined : latencyMs / SECOND)),
    ),
    counter('hookwarden_destination_posts_total', 'Posts to a destination, by outcome.', [
      ...each(({ accepted }) => accepted, { outcome: 'accepted' }),
      ...each(({ failed }) => failed, { outcome: 'failed' }),
    ]),
  ];
}
