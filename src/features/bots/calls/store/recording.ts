import type { CallWrite, LogEntry } from '../../../../contracts/calls.js';
import type { Database } from '../../../../platform/postgres/database.js';
import { storableJson } from '../../../../platform/text/safe-text.js';
import { valueWithoutTokens } from '../../../../platform/text/tokens.js';
import { pack, storeValues, type Packed } from './values.js';

// A running call's record grows in its row of `bot_queue`. The statement that ends its claim moves it to `bot_calls`.

const MAX_LOG_ENTRIES = 500;
const MAX_CALL_BYTES = 8 * 1024 * 1024;
const CUT = pack({ type: 'cut' } satisfies LogEntry).text;

/** Stores the large fields of each, and gives what the log holds of it. */
export async function packEntries(db: Database, entries: LogEntry[]): Promise<Packed[]> {
  const packed = entries.map(pack);
  await storeValues(db, packed);
  return packed;
}

/** `which` is the condition for a row of `bot_queue`, and takes `values`. False if there is none. */
export async function appendToLog(
  db: Database,
  which: string,
  values: unknown[],
  entry: LogEntry,
): Promise<boolean> {
  const packed = pack(entry);
  const [text, bytes] = [`$${values.length + 1}::text`, `$${values.length + 2}::int`];
  const isFull = `(call_log[cardinality(call_log)] = '${CUT}') IS TRUE`;
  const fits = `cardinality(call_log) < ${MAX_LOG_ENTRIES} AND call_bytes + ${bytes} <= ${MAX_CALL_BYTES}`;
  const [row] = await db.query<{ isFull: boolean }>(
    `UPDATE bot_queue SET call_bytes = call_bytes + CASE WHEN ${fits} AND NOT ${isFull} THEN ${bytes} ELSE 0 END,
       call_log = CASE WHEN ${isFull} THEN call_log ELSE call_log || CASE WHEN ${fits} THEN ${text} ELSE '${CUT}' END END
     WHERE ${which} RETURNING ${isFull} AS "isFull"`,
    [...values, packed.text, packed.bytes],
    { prepare: true },
  );
  if (row && !row.isFull) await storeValues(db, [packed]);
  return row !== undefined;
}

/** A write that followed from a call's wish. One that is retried for days stops being added. */
export async function appendWrite(
  db: Database,
  callId: string | null,
  write: CallWrite,
): Promise<void> {
  const [packed] = await packEntries(db, [{ type: 'write', ...valueWithoutTokens(write) }]);
  await db.query(
    `UPDATE bot_calls SET log = log || $2::text, bytes = bytes + $3 WHERE id = $1 AND cardinality(log) < ${2 * MAX_LOG_ENTRIES}`,
    [callId, packed?.text, packed?.bytes],
    { prepare: true },
  );
}

/** How a call ended. */
export interface CallEnd {
  note?: string | null;
  error?: string;
  isInterrupted?: boolean;
  entries?: Packed[];
}

export const endsJson = (ends: (CallEnd & { claimToken: string })[]) =>
  storableJson(
    ends.map(({ claimToken: token, note, error, isInterrupted, entries = [] }) => ({
      ...{ token, note, error, isInterrupted },
      log: entries.map(({ text }) => text),
      bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0),
    })),
  );

export const CALL_COLUMNS =
  'bot, kind, subject_id, repository_id, claimed_at, call_id, call_input, call_log, call_bytes';

/** SQL for the rows of an `endsJson`, as `e`, joined to `ended`. */
export const endsOf = (json: string) =>
  `json_to_recordset(${json}) AS e (token text, note text, error text, "isInterrupted" boolean, log text[], bytes int)
   WHERE token = ended_claim_token::text`;

/** A part for a statement whose `ended` has `CALL_COLUMNS`. `ends` gives the columns of `e` and a WHERE. */
export const recording = (ends: string) => `recorded AS (
  INSERT INTO bot_calls (id, subject_id, repository_id, started_at, duration_ms, bytes, is_interrupted, bot, kind, note, error, input, log)
  SELECT call_id, subject_id, repository_id, claimed_at, least(1000 * date_part('epoch', now() - claimed_at), 2e9),
    call_bytes + coalesce(e.bytes, 0), e."isInterrupted" IS TRUE, bot, kind, e.note, e.error, call_input, call_log || e.log
  FROM ended, ${ends} AND call_input IS NOT NULL ON CONFLICT DO NOTHING)`;
