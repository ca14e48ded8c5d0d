import { z } from 'zod';
import { flag } from '../platform/http/parameters.js';

export const SEVERITIES = ['warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const alertSubjectItem = z.object({
  subject: z.string(),
  state: z.string().describe('`ok`, or what is wrong'),
  firing: z.boolean(),
  severity: z.enum(SEVERITIES).nullable(),
  detail: z.string(),
  since: z.date().describe('When it came into this state'),
  alertedAt: z.date().nullable().describe('When its last alert was raised'),
  suspectedState: z.string().nullable().describe('A network result that is not yet believed'),
  observedAt: z.date().describe('When it was last checked, to within a minute'),
});

export type AlertSubjectItem = z.infer<typeof alertSubjectItem>;

export const alertFilter = z.object({
  firing: flag,
  recovered: flag.describe('It has fired before, and is well again'),
});
export type AlertFilter = z.output<typeof alertFilter>;
