import pg from 'pg';

// A statement that its client gives up on stays on the server, and keeps a backend. So the server
// gets a limit too. A transaction pooler refuses it as a startup parameter and would pass a session's
// on to other clients, so it is set for each transaction, in the same round trip as the statement.
// That uses the driver's connection object, which is undocumented, so package.json pins `pg`.

/** Lasts until the transaction ends, also an implicit one, where `SET LOCAL` would log a warning. */
export const limitStatements = (timeoutMs: number) =>
  `SELECT WHERE set_config('statement_timeout', '${Math.ceil(timeoutMs)}', true) IS NULL`;

/** Makes `first` run ahead of a query that ends with the protocol's Sync, and so in its transaction. */
function sendAhead(query: pg.Query, first: string): void {
  const submit = query.submit.bind(query);
  query.submit = (connection) => {
    connection.stream.cork();
    try {
      connection.parse({ name: '', text: first, types: [] }, true);
      connection.bind({}, true);
      connection.execute({}, true);
      return submit(connection);
    } finally {
      connection.stream.uncork();
      // The query outlives minor garbage collections. Large values that it kept would force full ones.
      Object.assign(query, { values: undefined });
    }
  };
}

/** Where a query runs. Outside a transaction, each needs the statement that sets its limit. */
export type Target = { pool: pg.Pool; limit: string } | { client: pg.PoolClient };

/** Runs a query that has parameters or a name. */
export function submitQuery(target: Target, query: pg.Query): Promise<pg.QueryResult> {
  if ('pool' in target) sendAhead(query, target.limit);
  return new Promise((resolve, reject) => {
    // The types have no overload for a callback beside a query object, but both targets take one.
    ('pool' in target ? target.pool : target.client).query(
      query as unknown as pg.QueryConfig,
      (error: Error | null | undefined, result) => (error ? reject(error) : resolve(last(result))),
    );
  });
}

export async function runQuery(
  target: Target,
  text: string,
  values: unknown[] = [],
): Promise<pg.QueryResult> {
  if ('client' in target) return last(await target.client.query(text, values));
  if (values.length > 0) return submitQuery(target, new pg.Query(text, values));
  // With no parameters the driver sends one text, whose statements share a transaction.
  return last(await target.pool.query(`${target.limit}; ${text}`));
}

/** The driver gives a list for several statements, which its types do not say. */
const last = (results: pg.QueryResult) => [results].flat().at(-1) ?? results;
