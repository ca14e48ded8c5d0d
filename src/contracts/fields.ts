import { z } from 'zod';
import { repository, word } from '../platform/http/parameters.js';
import { timeParameter } from '../platform/http/schemas.js';

/** The types of the fields that the features' items share. */
export const field = {
  text: z.string().nullable(),
  time: z.date().nullable(),
  integer: z.int().nullable(),
  labels: z.array(z.string()),
};
const { text } = field;

export const repositoryRowFields = {
  id: z.string(),
  repositoryId: text,
  repository: text.describe('The current `owner/name`'),
  url: text,
  updatedAt: z.date().describe('When an event or the bot last touched the row'),
};

/**
 * Text that is typed as the words that GitHub uses today, so that a misspelt one does not compile. Any
 * other still passes, since GitHub may add one.
 */
export const oneOfGitHubs = <const Words extends readonly string[]>(...words: Words) =>
  z.string().describe(`Such as ${words.join(', ')}`) as unknown as z.ZodType<Words[number]>;

/** GitHub always gives it. Only a row that was written by hand can have null. */
export const always = <Value>(schema: z.ZodType<Value | null>) => schema as z.ZodType<Value>;

const timeRange = (name: string) => ({
  since: timeParameter.optional().describe(`\`${name}\` is at or after this`),
  until: timeParameter.optional().describe(`\`${name}\` is before this`),
});

/** What every list of GitHub's objects can be narrowed by. `timeField` is the item's name for the time. */
export const commonFilters = (timeField: string) => ({ repository, ...timeRange(timeField) });

export const searchFilters = {
  q: z
    .string()
    .trim()
    .max(200)
    .optional()
    .describe(
      'Words of the title or name, or their beginnings, in any letter case; or `#42`, or `acme/api#42`',
    ),
  orderBy: z.enum(['newest', 'oldest']).optional().describe('The default is `newest`'),
};

export const workflowFilters = {
  workflowName: word.describe('In any letter case'),
  workflowNameContains: word.describe('A part of it, in any letter case'),
};

/** On a page, a part of the name is enough. */
export const byPartOfWorkflow = <
  Query extends { workflowName?: string; workflowNameContains?: string },
>(
  query: Query,
): Query => ({
  ...query,
  workflowName: undefined,
  workflowNameContains: query.workflowName ?? query.workflowNameContains,
});
