import { z } from 'zod';

export const ISSUE_KINDS = ['bug', 'feature', 'question', 'documentation', 'other'] as const;
export const ISSUE_PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;

/** Control characters, lone surrogates, line separators, and what changes the text's direction. */
const NOT_IN_A_LINE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/u;

// A refinement stays out of the JSON Schema, where not every model server could enforce a pattern.
const line = (maxLength: number) =>
  z
    .string()
    .trim()
    .min(1)
    .max(maxLength)
    .refine((text) => !NOT_IN_A_LINE.test(text), 'must be one line of plain text');

/** What the model is asked for. */
export const classification = z.object({
  kind: z.enum(ISSUE_KINDS),
  priority: z.enum(ISSUE_PRIORITIES),
  component: line(60),
  summary: line(200),
});

export type Classification = z.infer<typeof classification>;
