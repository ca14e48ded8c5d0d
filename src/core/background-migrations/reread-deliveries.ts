import { fillSubjects } from '../deliveries/store/pending.js';
import { fillPullRequests } from '../state/tables/pull-requests.js';
import { writeChecks } from '../state/write.js';
import type { DeliveryMigration } from './batch.js';

/**
 * Writes what earlier releases left out when they applied a delivery, and nothing else, so it wakes
 * no bot. 0.1.0 kept no checks or reviews, and 0.2.0 no reviewer's id, change of base, team or assignee.
 */
export const rereadDeliveries: DeliveryMigration = {
  name: 'reread-deliveries',

  async migrate(sql, readings) {
    const events = readings.map((reading) => {
      if (reading.state === 'dead') throw new Error(reading.reason);
      return reading.snapshots;
    });
    await fillSubjects(sql, readings);
    await fillPullRequests(
      sql,
      events.flatMap(({ pullRequests }) => pullRequests),
    );
    await writeChecks(sql, events);
  },

  // It may have held a failed check or a review of any of these, so they get a gap.
  async whenSkipped(sql, id) {
    await sql.query(
      `UPDATE github_pull_requests SET complete_at = NULL
       WHERE state = 'open' AND complete_at IS NOT NULL
         AND repository_id = (SELECT repository_id FROM github_deliveries WHERE id = $1)`,
      [id],
    );
  },
};
