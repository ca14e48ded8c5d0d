/** Compares the order of each subject's first arrivals at the bot with the order of receipt. */
export async function checkOrder(db, events, arrivals) {
  const rows = await db.query(
    `SELECT id, d.received_at AS "receivedAt", late FROM github_deliveries d JOIN forwards ON delivery_id = id`,
  );
  const stored = new Map(rows.map((row) => [row.id, row]));
  const subjects = new Map(events.map(({ guid, subject }) => [guid, subject]));
  const latest = new Map();
  const late = {};
  let unordered = 0;
  for (const [guid, { isLate }] of arrivals) {
    const row = stored.get(guid);
    if (!row) continue;
    const subject = subjects.get(guid);
    if (isLate) late[row.late] = (late[row.late] ?? 0) + 1;
    else if (row.receivedAt < latest.get(subject)) unordered++;
    latest.set(subject, Math.max(row.receivedAt, latest.get(subject) ?? 0));
  }
  const share = ([reason, count]) => `${reason} ${((100 * count) / rows.length).toFixed(2)}%`;
  return {
    checked: rows.length,
    unordered,
    lateShares: Object.entries(late).map(share).join(', ') || 'none',
  };
}
