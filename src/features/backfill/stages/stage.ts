import type { Octokit } from '@octokit/rest';
import type { Kind } from '../../../contracts/backfill.js';
import type { BoundHook } from '../../../core/apply/hook.js';
import type { Subscriber } from '../../../core/deliveries/rules/repair-event.js';
import { UnusablePayload } from '../../../core/state/snapshots/fields.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal } from '../../../platform/github/errors.js';
import type { Database } from '../../../platform/postgres/database.js';
import { PER_PAGE } from '../rules/run-pages.js';
import { findNextUnlisted, type UnlistedRow } from '../store/known-rows.js';
import type { Task } from '../store/tasks.js';

/** What a step in one repository has to work with. */
export interface StageContext {
  db: Database;
  rest: Octokit['rest'];
  task: Task;
  repository: { id: string; fullName: string };
  /** The repository, as request parameters. */
  at: { owner: string; repo: string };
  dryRun: boolean;
  destinations: readonly Subscriber[];
  hooks: readonly BoundHook[];
}

/** Without a cursor, the stage is over. */
export interface StepResult<Cursor = object> {
  cursor?: Cursor;
  problem?: string;
}

/** One request and what follows from it. A stage's first step gets an empty cursor. */
export type Stage<Cursor = object> = (
  context: StageContext,
  cursor: Cursor,
) => Promise<StepResult<Cursor>>;

/** Absence from a list proves nothing, so this stage asks about each row that was absent. */
export function correctionStage(
  kind: Kind,
  correct: (context: StageContext, row: UnlistedRow) => Promise<void>,
): Stage<{ afterId?: string }> {
  return async (context, { afterId = '-1' }) => {
    const row = await findNextUnlisted(context.db, context.task, kind, afterId);
    if (!row) return {};
    const cursor = { afterId: row.id };
    try {
      await correct(context, row);
      return { cursor };
    } catch (error) {
      if (!isRefusal(error) && !(error instanceof UnusablePayload)) throw error;
      return { cursor, problem: `${describeError(error)}. The row ${row.id} was left as it is.` };
    }
  };
}

/** For `catch`: a 404 or 410 becomes undefined. */
export function unlessGone(error: unknown): undefined {
  if (isRefusal(error, 404, 410)) return undefined;
  throw error;
}

export const OPEN_ONES = {
  state: 'open',
  sort: 'created',
  direction: 'asc',
  per_page: PER_PAGE,
} as const;

/**
 * Goes from the last page to the first. One that closes meanwhile moves the later ones towards the
 * front, where they are still to be read. Going forwards would skip one each time.
 */
export function pageBefore(page: number | undefined, link = ''): StepResult<{ page?: number }> {
  const last = /[?&]page=(\d+)[^>]*>;\s*rel="last"/.exec(link)?.[1];
  const next = page === undefined ? Number(last ?? 0) : page - 1;
  return next > 0 ? { cursor: { page: next } } : {};
}
