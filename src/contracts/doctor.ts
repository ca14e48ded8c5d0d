import { z } from 'zod';

const check = z.object({
  name: z.string(),
  status: z.enum(['ok', 'warning', 'failed', 'skipped']),
  detail: z.string().describe('What was found, or why the check could not be made'),
  fix: z.string().nullable().describe('Set for each warning and failure'),
});

export const doctorReport = z.object({
  status: z.enum(['ok', 'failed']).describe('`failed` if any check is'),
  checks: z.array(check),
});

export type DoctorReport = z.infer<typeof doctorReport>;
export type Check = z.infer<typeof check>;
