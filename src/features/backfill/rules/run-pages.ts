import { SECOND } from '../../../platform/duration.js';

export const PER_PAGE = 100;
/** GitHub gives no more than 1,000 results of a filtered list of runs. */
const LAST_PAGE = 10;

export interface RunPage {
  /** Lists the runs created at or before this. */
  until?: string;
  page?: number;
}

const inSeconds = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, '');

/**
 * The page after one that held runs created at these times, newest first. Going by time passes the
 * cap, and skips nothing when runs leave the list. Page numbers are only for a crowded second.
 */
export function nextRunPage(
  { until, page = 1 }: RunPage,
  createdAt: (string | null)[],
): RunPage | undefined {
  const oldestMs = Date.parse(createdAt.at(-1) ?? '');
  if (createdAt.length < PER_PAGE || Number.isNaN(oldestMs)) return undefined;
  if (until === undefined || oldestMs < Date.parse(until)) return { until: inSeconds(oldestMs) };
  if (page < LAST_PAGE) return { until, page: page + 1 };
  // A server that ignores the bound would keep us here for ever.
  return oldestMs === Date.parse(until) ? { until: inSeconds(oldestMs - SECOND) } : undefined;
}
