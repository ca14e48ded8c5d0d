// The table `bot_call_values`, which holds each large field of the calls once.

import { hash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { DAY, HOUR } from '../../../../platform/duration.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';

/** Below this, a row of its own would cost more than a repeat. */
const MAX_INLINE_CHARS = 250;
const MIN_DEFLATED_CHARS = 1500;
const MAX_VALUE_CHARS = 1024 * 1024;
const MAX_REMEMBERED = 50_000;

/** How far `used_at` may be behind: a day in the table, and an hour in a process. */
export const VALUE_SLACK_MS = DAY + 2 * HOUR;

export interface Packed {
  /** `[small fields, the digests of large ones]` */
  text: string;
  bytes: number;
  values: [digest: string, json: string][];
}

/** A field that is too large is left out, and the whole is marked `isPartial`. */
export function pack(fields: object): Packed {
  const small: string[] = [];
  const digests: Record<string, string> = {};
  const values: Packed['values'] = [];
  let bytes = 0;
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const json = JSON.stringify(value);
    if (json.length > MAX_VALUE_CHARS) {
      small.push('"isPartial":true');
      continue;
    }
    bytes += json.length;
    if (json.length <= MAX_INLINE_CHARS) small.push(`"${name}":${json}`);
    else values.push([(digests[name] = hash('sha256', json, 'base64url').slice(0, 22)), json]);
  }
  return { text: `[{${small.join()}},${JSON.stringify(digests)}]`, bytes, values };
}

const stored = new WeakMap<Database, { sinceMs: number; digests: Set<string> }>();

export async function storeValues(db: Database, all: Packed[]): Promise<void> {
  let known = stored.get(db);
  if (!known || Date.now() - known.sinceMs > HOUR || known.digests.size > MAX_REMEMBERED)
    stored.set(db, (known = { sinceMs: Date.now(), digests: new Set() }));
  const { digests } = known;
  const fresh = [...new Map(all.flatMap(({ values }) => values))].filter(
    ([digest]) => !digests.has(digest),
  );
  if (fresh.length === 0) return;
  const parts = fresh.map(([, json]) =>
    json.length < MIN_DEFLATED_CHARS ? Buffer.from(json) : deflateRawSync(json),
  );
  // One parameter travels as bytes, where a list would go as hex. The order keeps two of these from a deadlock.
  await db.query(
    `INSERT INTO bot_call_values AS v (digest, is_deflated, json)
     SELECT digest, is_deflated, substring($4::bytea FROM (sum(size) OVER (ORDER BY place))::int - size + 1 FOR size)
     FROM unnest($1::text[], $2::boolean[], $3::int[]) WITH ORDINALITY AS g (digest, is_deflated, size, place) ORDER BY digest
     ON CONFLICT (digest) DO UPDATE SET used_at = now() WHERE v.used_at < now() - interval '1 day'`,
    [
      fresh.map(([digest]) => digest),
      fresh.map(([, json]) => json.length >= MIN_DEFLATED_CHARS),
      parts.map(({ length }) => length),
      Buffer.concat(parts),
    ],
    { prepare: true },
  );
  for (const [digest] of fresh) digests.add(digest);
}

type Fields = Record<string, unknown>;

/** The fields of each text. One that is not `wanted` is left out if it is large. */
export async function unpack(
  sql: Sql,
  texts: string[],
  wanted: (name: string, small: Fields) => boolean,
): Promise<Fields[]> {
  const parsed = texts.map((text) => {
    const [small, digests] = JSON.parse(text) as [Fields, Record<string, string>];
    return { small, large: Object.entries(digests).filter(([name]) => wanted(name, small)) };
  });
  const digests = [...new Set(parsed.flatMap(({ large }) => large.map(([, digest]) => digest)))];
  const rows = await sql.query<{ digest: string; isDeflated: boolean; json: Buffer }>(
    `SELECT v.* FROM unnest($1::text[]) AS asked,
       LATERAL (SELECT digest, is_deflated AS "isDeflated", json FROM bot_call_values WHERE digest = asked LIMIT 1) v`,
    [digests],
  );
  const values = new Map<string, unknown>(
    rows.map(({ digest, isDeflated, json }) => [
      digest,
      JSON.parse(String(isDeflated ? inflateRawSync(json) : json)),
    ]),
  );
  return parsed.map(({ small, large }) => {
    for (const [name, digest] of large)
      Object.assign(
        small,
        values.has(digest) ? { [name]: values.get(digest) } : { isPartial: true },
      );
    return small;
  });
}
