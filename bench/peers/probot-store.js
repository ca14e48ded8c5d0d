// The peer: Probot, with one jsonb INSERT and one state upsert per delivery, on a pool of 10.
import { once } from 'node:events';
import { createServer } from 'node:http';
import pg from 'pg';
import { createNodeMiddleware, Probot } from 'probot';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 10 });
await pool.query(`
  CREATE TABLE IF NOT EXISTS peer_deliveries (
    id text PRIMARY KEY, event text NOT NULL, payload jsonb NOT NULL, received_at timestamptz DEFAULT now());
  CREATE TABLE IF NOT EXISTS peer_state (
    event text, id bigint, action text, updated_at timestamptz DEFAULT now(), PRIMARY KEY (event, id))`);

function app(bot) {
  bot.onAny(async ({ id, name, payload }) => {
    await pool.query(
      'INSERT INTO peer_deliveries (id, event, payload) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
      [id, name, payload],
    );
    await pool.query(
      `INSERT INTO peer_state (event, id, action) VALUES ($1, $2, $3)
       ON CONFLICT (event, id) DO UPDATE SET action = $3, updated_at = now()`,
      [name, (payload[name] ?? payload.issue ?? payload).id, payload.action],
    );
  });
}

const probot = new Probot({
  githubToken: 'unused',
  secret: process.env.GITHUB_WEBHOOK_SECRET,
  logLevel: 'error',
});
const middleware = await createNodeMiddleware(app, { probot });
const server = createServer((request, response) => void middleware(request, response));
await once(server.listen(0, '127.0.0.1'), 'listening');
console.error(
  JSON.stringify({
    msg: 'listening',
    url: `http://127.0.0.1:${server.address().port}/api/github/webhooks`,
  }),
);
