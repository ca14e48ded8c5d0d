import { applyDeliveries } from '../../dist/core/apply/apply.js';
import { createLogger } from '../../dist/platform/log.js';
import { openDatabase } from '../../dist/platform/postgres/database.js';
import { insertDeliveries } from '../../dist/core/deliveries/store/deliveries.js';
import { migrate } from '../../dist/platform/postgres/migrate.js';
import { runAlone } from '../rig.js';

const GITHUB_COLUMNS = {
  github_repositories: 'owner, name, private, github_updated_at',
  github_pull_requests:
    'repository, url, number, title, state, merged, labels, head_sha, github_updated_at',
  github_issues: 'repository_id, number, title, body, state, labels, github_updated_at',
  github_workflow_runs: 'repository_id, run_attempt, status, conclusion, github_updated_at',
  runner_jobs:
    'repository_id, run_id, status, conclusion, runner_name, enqueued_at, started_at, completed_at',
};

/** Each row of the state tables, as text, but for those of one repository. */
export async function readState(db, exceptId = 0) {
  const selects = Object.entries(GITHUB_COLUMNS).map(
    ([table, columns]) => `SELECT ROW('${table}', id, ${columns})::text AS row FROM ${table}
      WHERE ${table === 'github_repositories' ? 'id' : 'repository_id'} IS DISTINCT FROM ${exceptId}`,
  );
  return new Set((await db.query(selects.join(' UNION ALL '))).map(({ row }) => row));
}

/** The state that the events give once each, in order and with no faults, in a database of its own. */
export async function stateWithoutFaults({ env }, events) {
  const log = createLogger('silent');
  await runAlone(env, 'CREATE DATABASE without_faults');
  const url = new URL('without_faults', env.DATABASE_URL).href;
  await migrate(url, log);
  const calm = openDatabase(url, log);
  for (let start = 0; start < events.length; start += 500) {
    const batch = events.slice(start, start + 500).map(({ guid, event, payload }) => {
      const body = Buffer.from(JSON.stringify(payload));
      return {
        id: guid,
        event,
        source: 'webhook',
        encoding: 'json',
        headers: {},
        receivedAt: new Date(),
        body,
      };
    });
    await applyDeliveries(calm, log, await insertDeliveries(calm, batch));
  }
  return readState(calm).finally(() => calm.close());
}
