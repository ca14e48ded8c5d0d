import { hash } from 'node:crypto';

/** What one event says of one row, under the names of the table's columns. */
export interface Snapshot {
  id: string;
  /** A total order, by plain comparison of strings: the greatest snapshot is the one to keep. */
  version: string;
}

/** A time from `time()`, or a rank. A missing time comes before any other. */
type VersionPart = string | number | boolean | null;

const RANK_DIGITS = 10;
const DIGEST_CHARS = 16;

function sortable(part: VersionPart): string {
  if (typeof part === 'number') return String(part).padStart(RANK_DIGITS, '0');
  if (typeof part === 'boolean') return part ? '1' : '0';
  return part ?? '-';
}

export const sortKey = (parts: VersionPart[]) => parts.map(sortable).join(' ');

/**
 * Orders snapshots by `parts`, most significant first. A digest of the columns settles what is
 * left: it picks arbitrarily, but the same way in every process and for every order of arrival.
 * Versions are stored, so a change to a table's parts needs a migration that rewrites them.
 */
export function versioned<Columns extends { id: string }>(
  columns: Columns,
  parts: VersionPart[],
): Columns & Snapshot {
  const digest = hash('sha256', JSON.stringify(columns)).slice(0, DIGEST_CHARS);
  // In place: a spread that adds a key costs as much as the digest.
  return Object.assign(columns, { version: `${sortKey(parts)} ${digest}` });
}

/**
 * Adds columns to a table whose versions are already stored. The version keeps its start, so it beats
 * the one that older code gave the same event, and compares with all others as that one did.
 */
export function extended<Base extends Snapshot, More extends object>(
  snapshot: Base,
  more: More,
  parts: VersionPart[],
): Base & More {
  const version = `${snapshot.version} ${versioned({ id: '', ...more }, parts).version}`;
  return Object.assign(snapshot, more, { version });
}

/** The greatest snapshot of each row. */
export function newest<Row extends Snapshot>(
  snapshots: Row[],
  keyOf = (row: Row) => row.id,
): Row[] {
  const byKey = new Map<string, Row>();
  for (const snapshot of snapshots) {
    const key = keyOf(snapshot);
    if (snapshot.version > (byKey.get(key)?.version ?? '')) byKey.set(key, snapshot);
  }
  return [...byKey.values()];
}
