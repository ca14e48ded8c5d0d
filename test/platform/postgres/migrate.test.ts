import { randomUUID } from 'node:crypto';
import { runner } from 'node-pg-migrate';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/platform/package.js';
import { migrate } from '../../../src/platform/postgres/migrate.js';
import { pullRequestPayload } from '../../support/payloads.js';
import { query } from '../../support/query.js';
import { createDatabase } from '../../support/services.js';
import { log } from '../../support/state.js';
import { createSystem } from '../../support/system.js';
import { waitFor } from '../../support/wait.js';

async function createRole() {
  const admin = await createDatabase({ migrated: false });
  const role = `role_${randomUUID().replaceAll('-', '')}`;
  await query(
    admin,
    `CREATE ROLE ${role} LOGIN PASSWORD 'secret'; REVOKE CREATE ON SCHEMA public FROM PUBLIC`,
  );
  const url = Object.assign(new URL(admin), { username: role, password: 'secret' }).href;
  const schemas = async () =>
    (
      await query(admin, `SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = '${role}'`)
    ).map(({ schemaname }) => schemaname);
  return { admin, role, url, schemas };
}

test('a role that cannot write to public is told what it needs, and works in a schema of its own', async () => {
  const { admin, role, url, schemas } = await createRole();
  await expect(migrate(url, log)).rejects.toThrow('CREATE SCHEMA AUTHORIZATION');
  await query(admin, `CREATE SCHEMA AUTHORIZATION ${role}`);
  const system = await createSystem({ env: { DATABASE_URL: url }, migrated: false });
  await system.start();
  await system.post('pull_request', pullRequestPayload());
  await waitFor(async () => (await system.api('pull-requests')).body.items.length === 1);
  expect(await schemas()).toEqual([role]);
});

test('an install in public stays there once its role has a schema', async () => {
  const { admin, role, url, schemas } = await createRole();
  await query(admin, `GRANT CREATE ON SCHEMA public TO ${role}`);
  await runner({
    databaseUrl: url,
    dir: packagePath('migrations'),
    direction: 'up',
    count: 16,
    migrationsTable: 'hookwarden_migrations',
    log: () => undefined,
  });
  await query(admin, `CREATE SCHEMA AUTHORIZATION ${role}`);
  expect(await migrate(url, log)).toContain('0021_renames_and_conflicts');
  expect(await schemas()).toEqual(['public']);
});

test('rows that a far time froze, and pending jobs, are repaired', async () => {
  const url = await createDatabase({ migrated: false });
  const options = { dir: packagePath('migrations'), migrationsTable: 'hookwarden_migrations' };
  await runner({ ...options, databaseUrl: url, direction: 'up', count: 16, log: () => undefined });
  await query(
    url,
    `INSERT INTO github_pull_requests (id, github_updated_at, version, updated_at)
     VALUES (1, '9999-01-01Z', '9999-01-01T00:00:00.000Z 0 0', '2026-01-01 00:00:01.5Z');
     INSERT INTO runner_jobs (id, github_status, version) VALUES (1, 'pending', '0000000001 0 0')`,
  );
  await migrate(url, log);
  expect(
    await query(
      url,
      'SELECT p.version, j.status FROM github_pull_requests p JOIN runner_jobs j USING (id)',
    ),
  ).toEqual([{ version: '2026-01-01T00:00:01.000Z 0 0', status: 'waiting' }]);
});
