import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deleteSucceededRuns } from '../../src/core/state/tables/deleted-runs.js';
import { delivery, workflowRunPayload } from '../support/payloads.js';
import { openState } from '../support/state.js';

const page = readFileSync(new URL('../../docs/how-to/measure-ci.md', import.meta.url), 'utf8');
const queries = [...page.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql);

const CI = { id: 1, name: 'CI' };
const DEPLOY = { id: 2, name: 'Deploy' };

/** The last event of an attempt. Each run has a title of its own, as with `run-name:`. */
function attempt(workflow, id, run_attempt, conclusion, seconds, daysAgo = 1) {
  const startMs = Date.now() - daysAgo * 86_400_000 + run_attempt * 3_600_000;
  const after = (seconds) => new Date(startMs + seconds * 1000).toISOString();
  const status = conclusion ? 'completed' : 'in_progress';
  const run = {
    ...{ id, run_attempt, status, conclusion, workflow_id: workflow.id, name: `Run ${id}` },
    ...{ run_started_at: after(0), updated_at: after(seconds) },
  };
  // With no name, it is a workflow that no event has described.
  const payload = workflowRunPayload(run, {
    action: status,
    workflow: workflow.name ? workflow : undefined,
  });
  return delivery('workflow_run', payload);
}

test("the how-to's queries give duration and flakiness by workflow, also after cleanup", async () => {
  const { db, apply } = await openState();
  await apply(
    attempt(CI, 1, 1, 'success', 60),
    attempt(CI, 2, 1, 'success', 100),
    attempt(CI, 3, 1, 'success', 200),
    // Two flaky runs, the first with its events out of order.
    attempt(CI, 4, 2, 'success', 5),
    attempt(CI, 4, 1, 'failure', 20),
    attempt(CI, 5, 1, 'timed_out', 900),
    attempt(CI, 5, 2, 'success', 5),
    // Broken, cancelled and re-run, only cancelled, unfinished, and too old.
    attempt(CI, 6, 1, 'failure', 20),
    attempt(CI, 6, 2, 'failure', 20),
    attempt(CI, 7, 1, 'cancelled', 1),
    attempt(CI, 7, 2, 'success', 5),
    attempt(CI, 8, 1, 'cancelled', 1),
    attempt(CI, 9, 1, null, 1),
    attempt(CI, 10, 1, 'success', 5000, 20),
    attempt(DEPLOY, 11, 1, 'success', 30),
    attempt(DEPLOY, 12, 1, 'failure', 3),
    attempt(DEPLOY, 12, 2, 'success', 30),
    attempt({ id: 3 }, 13, 1, 'success', 10),
  );
  const answers = () =>
    Promise.all(
      queries.map(async (sql) => (await db.query(sql)).map((row) => Object.values(row).join(' '))),
    );
  const expected = [
    ['acme/api CI 3 120 100 190', 'acme/api Deploy 1 30 30 30', 'acme/api Run 13 1 10 10 10'],
    ['acme/api Deploy 2 1 50.0', 'acme/api CI 7 2 28.6', 'acme/api Run 13 1 0 0.0'],
  ];
  expect(await answers()).toEqual(expected);
  expect(await deleteSucceededRuns(db, 100)).toBe(10);
  expect(await answers()).toEqual(expected);
});
