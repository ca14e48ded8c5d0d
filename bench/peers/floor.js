// The floor: only what cannot be avoided. It verifies, commits in groups, answers, parses and upserts one row.
// With BOT_URL it then signs, posts and records. It keeps no order, has few indexes and survives nothing.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import pg from 'pg';
import { Pool } from 'undici';

const { DATABASE_URL, GITHUB_WEBHOOK_SECRET, BOT_URL } = process.env;
const db = new pg.Pool({ connectionString: DATABASE_URL });
await db.query(`
  CREATE TABLE floor_deliveries (id text PRIMARY KEY, event text, body bytea COMPRESSION lz4);
  CREATE TABLE floor_state (event text, id bigint, action text, PRIMARY KEY (event, id));
  CREATE TABLE floor_forwards (id text PRIMARY KEY)`);
const bot = BOT_URL && new Pool(BOT_URL, { connections: 8 });
const sign = (body) =>
  `sha256=${createHmac('sha256', GITHUB_WEBHOOK_SECRET).update(body).digest('hex')}`;

/** What comes while `write` runs shares its next call. */
function inGroups(write) {
  const waiting = [];
  let isWriting = false;
  async function drain() {
    while (waiting.length > 0) await write(waiting.splice(0, 500));
    isWriting = false;
  }
  return (item) => {
    waiting.push(item);
    if (!isWriting) setImmediate(drain);
    isWriting = true;
  };
}

const query = (name, text, ...values) => db.query({ name, text, values });

const record = inGroups((ids) =>
  query('record', 'INSERT INTO floor_forwards SELECT unnest($1::text[])', ids),
);

async function forward({ id, event, body }) {
  const headers = {
    'x-github-delivery': id,
    'x-github-event': event,
    'x-hub-signature-256': sign(body),
  };
  await (await bot.request({ path: '/', method: 'POST', headers, body })).body.dump();
  record(id);
}

const apply = inGroups(async (batch) => {
  const rows = batch.map(({ event, body }) => {
    const payload = JSON.parse(body);
    return { event, id: (payload[event] ?? payload.issue ?? payload).id, action: payload.action };
  });
  await query(
    'apply',
    `INSERT INTO floor_state SELECT * FROM json_to_recordset($1) AS r (event text, id bigint, action text)
     ON CONFLICT (event, id) DO UPDATE SET action = excluded.action`,
    JSON.stringify(rows),
  );
  if (bot) batch.forEach(forward);
});

const store = inGroups(async (batch) => {
  let end = 1;
  const rows = batch.map(({ id, event, body }) => ({
    id,
    event,
    start: (end += body.length) - body.length,
    bytes: body.length,
  }));
  await query(
    'store',
    `INSERT INTO floor_deliveries SELECT id, event, substring($2::bytea FROM start FOR bytes)
     FROM json_to_recordset($1) AS r (id text, event text, start int, bytes int) ON CONFLICT DO NOTHING`,
    JSON.stringify(rows),
    Buffer.concat(batch.map(({ body }) => body)),
  );
  for (const delivery of batch) {
    delivery.response.writeHead(202, { 'content-length': 0 }).end();
    apply(delivery);
  }
});

const server = createServer((request, response) => {
  const chunks = [];
  request
    .on('data', (chunk) => chunks.push(chunk))
    .on('end', () => {
      const {
        'x-github-delivery': id,
        'x-github-event': event,
        'x-hub-signature-256': signature,
      } = request.headers;
      const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      if (timingSafeEqual(Buffer.from(sign(body)), Buffer.from(signature)))
        store({ id, event, body, response });
      else response.writeHead(401).end();
    });
});
await once(server.listen(0, '127.0.0.1'), 'listening');
console.error(
  JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${server.address().port}/` }),
);
