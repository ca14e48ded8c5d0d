import type { Inquiry } from '../feature.js';
import { retentionOf } from '../retention.js';
import type { Thing } from '../why/thing.js';
import { explainDelivery } from './rules/why.js';
import { findDeliveryDetail } from './store/history.js';

export async function whyDelivery({ db, config, context }: Inquiry, thing: Thing) {
  const detail = thing.kind === 'delivery' && (await findDeliveryDetail(db, thing.id));
  if (!detail) return undefined;
  const policy = {
    retention: retentionOf(config).retention,
    addressCheck: config.settings.addressCheck.enabled,
    destinations: config.settings.destinations.map(({ name }) => name),
  };
  return explainDelivery(detail, policy, context);
}
