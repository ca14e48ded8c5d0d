/** The workflow's type, and its id: Temporal runs one workflow of an id at a time. */
export const BACKFILL = 'backfill';

/** The workflow's input, and its memo. */
export interface Backfill {
  id: string;
  repository: string | null;
  dryRun: boolean;
}

/** The result of one call of the backfill's activity. */
export type AdvanceResult = { done: true } | { done: false; waitMs: number; reason: string | null };

/** The answer to the `status` query. */
export interface BackfillStatus {
  waitingUntil: string | null;
  detail: string;
}

/** Whether following `running` gives the caller what they asked for. */
export function covers(running: Backfill, asked: Backfill): boolean {
  return running.dryRun === asked.dryRun && [null, asked.repository].includes(running.repository);
}

export function describeBackfill({ dryRun, repository }: Omit<Backfill, 'id'>): string {
  return `${dryRun ? 'dry run' : 'backfill'} of ${repository ?? 'every repository'}`;
}
