import { whyDelivery } from '../../core/deliveries/why.js';
import type { Inquiry } from '../../core/feature.js';
import type { Reference } from '../../core/why/reference.js';
import { DAY } from '../../platform/duration.js';
import { deliveryLogDays } from '../../platform/github/options.js';
import type { Config } from '../../runtime/config.js';
import { explainMissed } from './rules/why.js';
import { logSources } from './sources.js';
import { findMissedDelivery } from './store/missed-deliveries.js';

export async function whyMissed(inquiry: Inquiry, reference: Reference) {
  const { db, config, context } = inquiry;
  const missed = reference.kind === 'delivery' && (await findMissedDelivery(db, reference.id));
  if (!missed) return undefined;
  const logs = { sources: checkedLogs(config), logMs: deliveryLogDays(config.env) * DAY };
  // Asked again: one that was recovered this moment must not look like one that was deleted.
  const stored = await whyDelivery(inquiry, reference);
  return stored ?? explainMissed(missed, { ...config.settings.workers.hooks, ...logs }, context);
}

export function checkedLogs(config: Config): string[] {
  const kind = config.env.GITHUB_APP_ID === undefined ? 'token' : 'app';
  return [...logSources({ kind }, config.settings.workers.hooks).keys()];
}
