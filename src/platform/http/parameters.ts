import { z } from 'zod';
import { githubId } from './schemas.js';

// The kinds of parameter that lists and routes have in common.

export const word = z.string().min(1).optional();
export const flag = z.stringbool().optional();
export const oneOf = <const Values extends readonly string[]>(values: Values) =>
  z.enum(values).optional();
export const label = word.describe('A label that the item has, in any letter case');
export const number = z.coerce.number().pipe(z.int32().min(1)).optional();

export const openOrClosed = z
  .enum(['open', 'closed', 'all'])
  .transform((state): string | undefined => (state === 'all' ? undefined : state))
  .optional();

export const byId = z.object({ id: githubId });

export const repository = z
  .string()
  .refine(
    (value) => /^[^/]+\/[^/]+$/.test(value) || githubId.safeParse(value).success,
    "must be owner/name, or the repository's id",
  )
  .optional()
  .describe("The current `owner/name` in any letter case, or the repository's id");
