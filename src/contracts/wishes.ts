import { z } from 'zod';
import { UsageError } from '../platform/errors.js';
import { closestWord } from '../platform/text/suggest.js';

// What a handler can want of its subject.

/** GitHub takes 65,536 characters, and a comment also holds its marker. */
const MAX_TEXT_CHARS = 64_000;
const MAX_ITEMS = 100;

const words = (max: number) => z.string().trim().min(1).max(max);
const listOf = (item: z.ZodString) => z.array(item).max(MAX_ITEMS);
const byKey = <Value extends z.ZodType>(value: Value) =>
  z
    .record(z.string().min(1).max(100), value.optional())
    .refine((all) => Object.keys(all).length <= MAX_ITEMS, `may have ${MAX_ITEMS} keys`);
const labels = listOf(words(50));

const check = z.strictObject({
  conclusion: z
    .enum(['success', 'failure', 'neutral', 'cancelled', 'skipped', 'timed_out', 'action_required'])
    .nullish()
    .describe('Without one, it is in progress'),
  title: z.string().max(255).optional(),
  summary: z.string().max(MAX_TEXT_CHARS).optional(),
});

/** In the order in which they are sent. */
export const wantSchema = z
  .strictObject({
    labels: labels.describe(
      'All that this bot wants. One that it added and no longer lists is removed',
    ),
    addLabels: labels,
    removeLabels: labels,
    comments: byKey(
      z.string().max(MAX_TEXT_CHARS).regex(/\S/, 'is empty; null deletes a comment').nullable(),
    ),
    checks: byKey(check),
    reviewers: listOf(words(140)).describe('Logins, or teams as `org/slug`'),
    assignees: listOf(words(100)),
    issues: byKey(
      z
        .strictObject({ title: words(256), body: z.string().max(MAX_TEXT_CHARS).optional() })
        .nullable(),
    ),
    state: z.enum(['open', 'closed']),
    merge: z.strictObject({ method: z.enum(['merge', 'squash', 'rebase']).optional() }),
  })
  .partial();

export type Want = z.infer<typeof wantSchema>;
export type WantedCheck = z.infer<typeof check>;

/** One thing that is wanted. A newer wish replaces an older one with the same field and key. */
export interface Wish {
  field: keyof Want;
  /** Empty where the field is one thing. */
  key: string;
  value: unknown;
}

export const refusal = z.object({
  field: z.string(),
  key: z.string(),
  status: z.int().nullable(),
  message: z.string(),
});
export type Refusal = z.infer<typeof refusal>;

/** Throws a `UsageError` that names the fix. A field that is null or false counts as left out. */
export function readWant(given: unknown): Want {
  const fields = Object.keys(wantSchema.shape);
  const isObject = typeof given === 'object' && given !== null && !Array.isArray(given);
  const entries = isObject ? Object.entries(given) : [];
  const unknown = entries.find(([name]) => !fields.includes(name))?.[0];
  if (unknown !== undefined) {
    const meant = closestWord(unknown, fields);
    throw new UsageError(
      `want has no field ${unknown}. ${meant ? `Did you mean ${meant}?` : `It takes ${fields.join(', ')}.`}`,
    );
  }
  const present = entries.filter(([, value]) => value != null && value !== false);
  const { data: want, error } = wantSchema.safeParse(
    isObject ? Object.fromEntries(present) : given,
  );
  if (error) {
    const [{ path, message } = { path: [], message: '' }] = error.issues;
    throw new UsageError(`${['want', ...path].join('.')} cannot be used: ${message}.`);
  }
  const removed = new Set(want.removeLabels?.map((name) => name.toLowerCase()));
  const both = want.addLabels?.find((name) => removed.has(name.toLowerCase()));
  if (both !== undefined)
    throw new UsageError(`want has ${both} in both addLabels and removeLabels. Leave one out.`);
  return want;
}

const WHOLE: string[] = ['labels', 'state', 'merge'];

export function wishesOf(want: Want): Wish[] {
  return (Object.entries(want) as [Wish['field'], unknown][]).flatMap(([field, value]): Wish[] => {
    if (WHOLE.includes(field)) return [{ field, key: '', value }];
    const byKey = Array.isArray(value)
      ? new Map((value as string[]).map((name) => [name.toLowerCase(), name]))
      : Object.entries(value as Record<string, unknown>);
    return [...byKey].flatMap(([key, value]) => (value === undefined ? [] : { field, key, value }));
  });
}
