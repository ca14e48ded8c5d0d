import { z } from 'zod';

const nextStep = z.object({
  what: z.string(),
  when: z.string().describe('In words. If it is blocked: why, and how to change that'),
  at: z.date().nullable().describe('The earliest time. Null if it is blocked, or up to others'),
  worker: z.string().nullable().describe('Null if it is up to your bot, or to GitHub'),
  blocked: z.boolean().describe('It will not happen as things stand'),
});

export const explanation = z.object({
  kind: z.enum([
    'pull_request',
    'issue',
    'run',
    'job',
    'merge_group',
    'repository',
    'delivery',
    'missed_delivery',
    'unknown',
  ]),
  id: z.string().nullable(),
  subject: z.string(),
  url: z.string().nullable().describe('As the payload had it'),
  state: z.string(),
  why: z.array(z.string()),
  next: z.array(nextStep).describe('Empty if nothing is planned'),
  commands: z.array(z.object({ command: z.string(), does: z.string() })),
});

export type NextStep = z.infer<typeof nextStep>;
export type Explanation = z.infer<typeof explanation>;
