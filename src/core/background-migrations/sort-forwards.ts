import type { DeliveryMigration } from './batch.js';

/**
 * Gives the forwards of 0.1.0 their subjects and their places in the order of receipt. One that is
 * skipped is still posted, and waits for no other.
 */
export const sortForwards: DeliveryMigration = {
  name: 'sort-forwards',

  async migrate(sql, readings) {
    await sql.query(
      `UPDATE forwards f SET subject = given.subject, received_at = d.received_at, received_sequence = d.sequence,
         late = coalesce(f.late, CASE WHEN d.source = 'recovered' THEN 'recovered' END)
       FROM json_to_recordset($1) AS given (id text, subject text) JOIN github_deliveries d USING (id)
       WHERE f.delivery_id = given.id AND f.received_at IS NULL`,
      [JSON.stringify(readings, ['id', 'subject'])],
    );
  },
};
