// Workers of the first release end every loop that they run once the schema is newer than theirs.
// Later ones step aside instead. These names serve to wait until no such worker is left.

/** The type and the id of the workflow that finds out whether one still takes tasks. */
export const CHECK_WORKERS = 'checkWorkers';

export const OLDER_WORKER_ADVICE =
  'Stop the `serve` and `worker` processes of the older version. The loops then start by themselves, with their pauses.';

/** That release's failures carry only a message. It is released, so the text cannot change. */
export function cameFromOlderWorker(detail: string | null | undefined): boolean {
  return detail?.includes('The database schema is newer than this code') ?? false;
}
