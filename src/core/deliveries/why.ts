import { destinationsOf, type Inquiry } from '../feature.js';
import { retentionOf } from '../retention.js';
import type { Reference } from '../why/reference.js';
import { explainDelivery } from './rules/why.js';
import { findDeliveryDetail } from './store/history.js';

export async function whyDelivery({ db, config, context }: Inquiry, reference: Reference) {
  const detail = reference.kind === 'delivery' && (await findDeliveryDetail(db, reference.id));
  if (!detail) return undefined;
  const policy = {
    retention: retentionOf(config).retention,
    addressCheck: config.settings.addressCheck.enabled,
    destinations: destinationsOf(config).map(({ name }) => name),
    paused: (await db.query<{ name: string }>('SELECT name FROM destinations WHERE paused')).map(
      ({ name }) => name,
    ),
  };
  return explainDelivery(detail, policy, context);
}
