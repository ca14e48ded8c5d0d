import { z } from 'zod';
import { Problem } from './problem.js';
import { githubId, timeParameter } from './schemas.js';

// What the routes over the state tables have in common.

export const word = z.string().min(1).optional();
export const flag = z.stringbool().optional();
export const label = word.describe('A label that the item has, in any letter case');
export const number = z.coerce.number().pipe(z.int32().min(1)).optional();

export const openOrClosed = z
  .enum(['open', 'closed', 'all'])
  .transform((state) => (state === 'all' ? undefined : state))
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

/** `time` names the field by which the list is ordered. */
export function commonFilters(time: string) {
  return {
    repository,
    since: timeParameter.optional().describe(`\`${time}\` is at or after this`),
    until: timeParameter.optional().describe(`\`${time}\` is before this`),
  };
}

export function notFound(kind: string, id: string): never {
  throw new Problem(404, `No ${kind} has the id ${id}. Use the \`id\` of an item in the list.`);
}
