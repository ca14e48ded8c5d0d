import type { Check } from '../../../contracts/doctor.js';

export type Finding = Omit<Check, 'name'>;

/** By the name of the check, in the order of the report. */
export type Findings = Record<string, Finding>;

export const ok = (detail: string): Finding => ({ status: 'ok', detail, fix: null });
export const skipped = (why: string): Finding => ({ status: 'skipped', detail: why, fix: null });
export const warning = (detail: string, fix: string): Finding => ({
  status: 'warning',
  detail,
  fix,
});
export const failed = (detail: string, fix: string): Finding => ({ status: 'failed', detail, fix });

export const NEEDS_CREDENTIALS = skipped('It needs working credentials.');
