import pg from 'pg';

// A statement that its client gives up on stays on the server, and keeps a backend. So the server
// gets a limit too. A transaction pooler refuses it as a startup parameter and would pass a session's
// on to other clients, so it is set for each transaction, in the same round trip as the statement.
// The driver's `pipeline` option cannot do that: it ends the implicit transaction after each query.
// So this uses the driver's connection object, which is undocumented, so package.json pins `pg`.

/** They last until the transaction ends, also an implicit one, where `SET LOCAL` would log a warning. */
export function localSettings(settings: Record<string, string | number>): string {
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config('${name}', '${value}', true)`,
  );
  return `SELECT WHERE concat(${calls.join()}) IS NULL`;
}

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

/** Where a query runs. Outside a transaction, each needs the statement that makes its settings. */
export type Target = { pool: pg.Pool; settings: string } | { client: pg.PoolClient };

/** With a `name`, each connection prepares the statement once. */
export async function runQuery(
  target: Target,
  { text, values = [], name }: pg.QueryConfig<unknown[]>,
): Promise<pg.QueryResult> {
  if ('client' in target) return last(await target.client.query({ text, values, name }));
  const { pool, settings } = target;
  // With no parameters the driver sends one text, whose statements share a transaction.
  if (values.length === 0) return last(await pool.query(`${settings}; ${text}`));
  const query = new pg.Query({ text, values, name });
  sendAhead(query, settings);
  return new Promise((resolve, reject) => {
    // The types have no overload for a callback beside a query object, but the pool takes one.
    pool.query(query as unknown as pg.QueryConfig, (error: Error | null | undefined, result) =>
      error ? reject(error) : resolve(last(result)),
    );
  });
}

/** The driver gives a list for several statements, which its types do not say. */
const last = (results: pg.QueryResult) => [results].flat().at(-1) ?? results;
