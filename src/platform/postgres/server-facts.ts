import type { Sql } from './database.js';

interface ServerFacts {
  version: string;
  database: string;
  readOnly: boolean;
  now: Date;
}

export async function readServerFacts(sql: Sql): Promise<ServerFacts> {
  const [facts] = await sql.query<ServerFacts>(
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_database() AS database,
       current_setting('transaction_read_only')::boolean AS "readOnly", clock_timestamp() AS now`,
  );
  return facts as ServerFacts;
}
