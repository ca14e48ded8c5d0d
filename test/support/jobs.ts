import { eventSnapshots } from '../../src/core/state/snapshots/event.js';
import { writeSnapshots } from '../../src/core/state/write.js';
import { jobBody } from '../../src/dev/github/bodies.js';
import { timestamp } from '../../src/dev/github/state.js';

export const hoursAgo = (hours) => timestamp(Date.now() - hours * 3_600_000);

/** Applies a webhook for each of these simulated jobs, as they are now or with other fields. */
export function hearOf(db, jobs, fields = {}) {
  const events = [jobs].flat().map((job) => {
    const { id, fullName } = job.run.repository;
    const [login, name] = fullName.split('/');
    const workflow_job = { ...jobBody(job), ...fields };
    const repository = { id, name, full_name: fullName, owner: { login } };
    return eventSnapshots(
      'workflow_job',
      { action: workflow_job.status, workflow_job, repository },
      new Date(),
    );
  });
  return db.transaction((sql) => writeSnapshots(sql, events));
}

export const jobRow = async (db, { id }) =>
  (await db.query('SELECT * FROM runner_jobs WHERE id = $1', [String(id)]))[0];

export async function jobHistory(db, { id }) {
  const rows = await db.query(
    'SELECT * FROM runner_job_history WHERE job_id = $1 ORDER BY sequence',
    [String(id)],
  );
  return rows.map(({ to_status, conclusion, cause }) =>
    [to_status, conclusion, cause].filter(Boolean).join(' '),
  );
}
