import type { Explanation } from '../../contracts/why.js';
import { storedGuid } from '../../core/deliveries/store/deliveries.js';
import { featuresOf, type AdminParts, type Inquiry } from '../../core/feature.js';
import { retentionOf } from '../../core/retention.js';
import { findRepositoryIds } from '../../core/state/tables/filters.js';
import { readWhyContext } from '../../core/why/context.js';
import { hostOf, parseReference, type Reference } from '../../core/why/reference.js';
import { whyLoopIsIdle } from '../../core/why/timing.js';
import { deliveryLogDays } from '../../platform/github/options.js';
import { explainUnknown } from './unknown.js';

type WhyParts = Pick<AdminParts, 'config' | 'db' | 'github' | 'monitor'>;

/**
 * The state of a thing, why, and what happens next and when. One that we have no row of has the
 * kind `unknown`. Text that names no thing throws a `UsageError`.
 */
export async function explain(parts: WhyParts, typed: string): Promise<Explanation> {
  const reference = parseReference(typed);
  const inquiry = { ...parts, context: await readWhyContext(parts) };
  const answer = (await find(inquiry, reference)) ?? (await unknown(inquiry, reference));
  for (const feature of featuresOf(parts.config)) await feature.extendWhy?.(inquiry, answer);

  const host = hostOf(answer.url);
  if (reference.host !== null && host !== null && host !== reference.host)
    answer.why.unshift(`You asked about ${reference.host}, but this row came from ${host}.`);
  const stalled = reference.kind !== 'delivery' && whyLoopIsIdle(inquiry.context, 'service');
  if (stalled) answer.why.push(`Newer events may be waiting to be applied: ${stalled}.`);
  return answer;
}

async function find(inquiry: Inquiry, reference: Reference): Promise<Explanation | undefined> {
  for (const spelling of await spellingsOf(inquiry, reference)) {
    for (const feature of featuresOf(inquiry.config)) {
      const answer = await feature.why?.(inquiry, spelling);
      if (answer) return answer;
    }
  }
  return undefined;
}

async function spellingsOf({ db }: Inquiry, reference: Reference): Promise<Reference[]> {
  if (reference.kind === 'delivery')
    return [
      { ...reference, id: await storedGuid(db, reference.id) },
      { ...reference, id: reference.id.toLowerCase() },
    ];
  if (reference.kind !== 'numbered') return [reference];
  // Last by name, for a pull request that was written by hand and has no repository id.
  const keys = [...(await findRepositoryIds(db, reference.repository)), reference.repository];
  return keys.map((repository) => ({ ...reference, repository }));
}

async function unknown(
  { db, config, context }: Inquiry,
  reference: Reference,
): Promise<Explanation> {
  const facts = {
    ...retentionOf(config),
    repositoryKnown:
      reference.kind !== 'delivery' &&
      (await findRepositoryIds(db, reference.repository)).length > 0,
    hasSources: featuresOf(config).some((feature) => feature.deliveryLogs?.(config).length),
    logDays: deliveryLogDays(config.env),
  };
  return explainUnknown(reference, facts, context);
}
