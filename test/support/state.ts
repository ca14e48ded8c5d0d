import Fastify from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import pg from 'pg';
import { expect } from 'vitest';
import { applyDeliveries } from '../../src/core/apply/apply.js';
import { insertDeliveries } from '../../src/core/deliveries/store/deliveries.js';
import { answerErrorsWithProblems } from '../../src/platform/http/problem.js';
import { createLogger } from '../../src/platform/log.js';
import { openDatabase } from '../../src/platform/postgres/database.js';
import { createDatabase, onFinished } from './services.js';

export const log = createLogger('silent');

/** A new database, and the ways in which tests of the state tables use it. */
export async function openState() {
  const url = await createDatabase();
  const db = openDatabase(url, log);
  onFinished(() => db.close());
  return {
    db,
    url,

    /** Stores the deliveries and applies them as one batch. */
    apply: async (...deliveries) =>
      applyDeliveries(db, log, await insertDeliveries(db, deliveries), {
        botLogins: ['Our-Bot[bot]'],
      }),

    rows: (table) => db.query(`SELECT * FROM ${table} ORDER BY id`),

    /** Runs a statement in a transaction that stays open, as someone else's program might. */
    async hold(statement) {
      const client = new pg.Client(url);
      await client.connect();
      onFinished(() => client.end());
      await client.query(`BEGIN; ${statement}`);
      return () => client.query('COMMIT');
    },

    async untilBlocked(connections) {
      const blocked = `SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'`;
      await expect.poll(() => db.query(blocked), { interval: 10 }).toHaveLength(connections);
    },

    serve(routes) {
      const app = Fastify();
      app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
      answerErrorsWithProblems(app, log);
      routes(app, { db, monitor: { unstoredAlerts: () => [] } });
      const get = (path) => app.inject(path);
      return { get, ids: async (path) => (await get(path)).json().items.map(({ id }) => id) };
    },
  };
}
