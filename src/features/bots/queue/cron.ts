import { nextCronTime } from '../../../core/time/rules/cron.js';
import type { Database } from '../../../platform/postgres/database.js';
import type { Schedule } from '../registry/rules/bot.js';
import { takes } from '../registry/store/scope.js';
import { lockForWaking } from './store/enqueue.js';
import { wakeBots } from './wake.js';

/** Wakes each repository of the bots whose `cron` has come. All the times that were missed count as one. */
export async function fireSchedules(db: Database): Promise<void> {
  const bots = await db.query<{ name: string; schedules: Schedule[]; after: Date; now: Date }>(
    `SELECT name, schedules, cron_after AS after, now() FROM bots WHERE schedules <> '[]'`,
    [],
    { prepare: true },
  );
  for (const { name, schedules, after, now } of bots) {
    const dueMs = Math.min(
      ...schedules.map(({ cron, timezone }) => nextCronTime(cron, timezone, +after)),
    );
    if (dueMs > +now) continue;
    await db.transaction(async (sql) => {
      await lockForWaking(sql);
      const rows = await sql.query<{ ids: string[] }>(
        `UPDATE bots b SET cron_after = $3 WHERE name = $1 AND date_trunc('milliseconds', cron_after) = $2
         RETURNING ARRAY(SELECT id FROM github_repositories s WHERE ${takes('s.id')}) AS ids`,
        [name, after, now],
      );
      const guid = `schedule-${new Date(dueMs).toISOString()}`;
      const event = {
        event: 'schedule',
        action: null,
        sender: null,
        guid,
        comment: null,
        commentCut: false,
      };
      await wakeBots(
        sql,
        rows.map(({ ids }) => ({ kind: 'repository', ids, only: name, event, isSweep: true })),
      );
    });
  }
}
