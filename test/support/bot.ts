import { Registry } from 'prom-client';
import { createAdminListener } from '../../src/app/admin-listener.js';
import { connect } from '../../src/index.js';
import { openGitHubLazily } from '../../src/platform/github/lazy.js';
import { configIn } from './inside.js';
import { createFolder } from './process.js';
import { onFinished } from './services.js';
import { log } from './state.js';

export const adminToken = 'an-admin-token';

/** The real admin listener on this database, without Temporal, and an SDK client of it. */
export async function serveAdmin(db, settings = {}, env = {}) {
  const folder = createFolder({ 'hookwarden.yaml': JSON.stringify(settings) });
  const config = configIn(folder, { ADMIN_TOKEN: adminToken, ...env });
  const app = await createAdminListener({
    config,
    db,
    github: openGitHubLazily(config.env, config.settings.github, db),
    monitor: { report: async () => ({ workers: [] }) },
    registry: new Registry(),
    log,
  });
  const adminUrl = await app.listen({ host: '127.0.0.1', port: 0 });
  // A connection that is in use as it closes would otherwise stay open for its keep-alive.
  onFinished(() => Promise.all([app.close(), app.server.closeAllConnections()]));
  async function post(path, payload) {
    const headers = { authorization: `Bearer ${adminToken}` };
    return (await app.inject({ method: 'POST', url: `/api/v1/${path}`, headers, payload })).json();
  }
  return { adminUrl, config, post, sdk: await connect({ adminUrl, adminToken }) };
}

/** Replaces every pull request with these, written as by hand. `days` is the age of `updated_at`. */
export async function setPullRequests(db, rows) {
  await db.query('DELETE FROM github_pull_requests');
  await db.query(
    `INSERT INTO github_pull_requests
       (id, number, repository_id, repository, url, state, processing_state, idle_retry_count, updated_at)
     SELECT id, id, "repositoryId", repository, 'https://github.com/' || repository || '/pull/' || id,
       coalesce(state, 'open'), coalesce(processing, 'NEW'), coalesce(count, 0),
       now() - coalesce(days, 0) * interval '24 hours'
     FROM json_to_recordset($1) AS r(id integer, "repositoryId" bigint, repository text,
       state text, processing text, count integer, days float8)`,
    [JSON.stringify(rows)],
  );
}

export const idsOf = (items) => items.map(({ id }) => Number(id));
