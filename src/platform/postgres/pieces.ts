import { hash } from 'node:crypto';
import pg from 'pg';
import { errorCode } from '../errors.js';
import { submitQuery, type Target } from './timeout.js';

/** Buffers that PostgreSQL is to take as one `bytea`. The other values beside it are text or null. */
export class Pieces {
  readonly buffers: readonly Buffer[];

  constructor(buffers: readonly Buffer[]) {
    this.buffers = buffers;
  }
}

export type PieceValue = Pieces | string | null;

const TEXT = 0;
const BINARY = 1;
const NULL_LENGTH = -1;
const NO_SUCH_STATEMENT = '26000';

function integer(bytes: 2 | 4, value: number): Buffer {
  const buffer = Buffer.allocUnsafe(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}

const withLength = (buffers: readonly Buffer[], extra = 0) => [
  integer(
    4,
    buffers.reduce((sum, { length }) => sum + length, extra),
  ),
  ...buffers,
];

/** The protocol's Bind message, for the unnamed portal. */
function bindMessage(name: string, values: PieceValue[]): Buffer[] {
  const count = integer(2, values.length);
  const formats = values.map((value) => integer(2, value instanceof Pieces ? BINARY : TEXT));
  const fields = values.flatMap((value) =>
    value === null
      ? integer(4, NULL_LENGTH)
      : withLength(value instanceof Pieces ? value.buffers : [Buffer.from(value)]),
  );
  const allResultsAsText = integer(2, 0);
  const content = [
    Buffer.from(`\0${name}\0`),
    count,
    ...formats,
    count,
    ...fields,
    allResultsAsText,
  ];
  // A message's length counts its own four bytes.
  return [Buffer.from('B'), ...withLength(content, 4)];
}

/** The name of the statement that each connection ran last, and so has prepared. */
const prepared = new WeakMap<pg.Connection, string>();
/** Pools that have lost a prepared statement, as happens behind a transaction pooler. */
const forgetful = new WeakSet<pg.Pool>();

function run(target: Target, name: string, text: string, values: PieceValue[]) {
  const query = new pg.Query(text);
  query.submit = (connection) => {
    const { stream } = connection;
    stream.cork();
    if (name === '' || prepared.get(connection) !== name) {
      connection.close({ type: 'S', name }, true);
      connection.parse({ name, text, types: [] }, true);
      query.on('end', () => prepared.set(connection, name));
    }
    for (const buffer of bindMessage(name, values)) stream.write(buffer);
    connection.describe({ type: 'P' }, true);
    connection.execute({}, true);
    connection.sync();
    stream.uncork();
  };
  return submitQuery(target, query);
}

/**
 * Writes the pieces straight to the socket. The driver would have them joined and then copy them
 * twice, and that much garbage makes V8 collect its whole heap every second. The statement is
 * prepared, since planning it for each call copies the bytes in PostgreSQL too.
 */
export async function queryWithPieces(
  target: Target,
  text: string,
  values: PieceValue[],
): Promise<pg.QueryResult> {
  // A transaction could not try again, so it prepares nothing.
  if ('pool' in target && !forgetful.has(target.pool)) {
    try {
      return await run(target, `hookwarden_${hash('sha1', text)}`, text, values);
    } catch (error) {
      if (errorCode(error) !== NO_SUCH_STATEMENT) throw error;
      forgetful.add(target.pool);
    }
  }
  return run(target, '', text, values);
}
