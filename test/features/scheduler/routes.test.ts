import { expect, test } from 'vitest';
import { adminToken, serveAdmin } from '../../support/bot.js';
import { createProject, once } from '../../support/projects.js';
import { openExecutor } from './executor/setup.js';

async function openApi() {
  const opened = await openExecutor();
  const { sdk, adminUrl } = await serveAdmin(opened.db);
  const project = await createProject(opened.db, 'shop', {
    tasks: [once('greet', 'echo hello # c0mmand')],
    jobs: { mail: 'cat' },
  });
  const headers = { authorization: `Bearer ${adminToken}`, 'content-type': 'application/json' };
  const post = (path, body) =>
    fetch(`${adminUrl}/api/v1/${path}`, { method: 'POST', headers, body });
  return { ...opened, sdk, project, post };
}

test('the API shows projects and runs, pauses and resumes, and neither shows nor takes a command', async () => {
  const { db, sdk, project, schedule, post } = await openApi();
  await createProject(db, 'far', {}, { host: 'gone' });
  await schedule(project);

  const { items } = await sdk.projects.list();
  const task = { task: 'greet', exitCode: 0, lastStartedAt: expect.any(Date) };
  expect(items).toMatchObject([{ state: 'no-executor' }, { state: 'active', tasks: [task] }]);
  expect(JSON.stringify(items)).not.toContain('c0mmand');
  expect((await sdk.projects.runs('shop', { task: 'greet' })).items).toMatchObject([
    { outcome: 'succeeded', output: 'hello\n', durationMs: expect.any(Number) },
  ]);
  expect(await sdk.projects.pause('shop')).toMatchObject({ state: 'paused' });
  expect(await sdk.projects.resume('shop')).toMatchObject({ state: 'active' });
  await expect(sdk.projects.get('shoe')).rejects.toMatchObject({ status: 404 });
  expect((await post('projects', '{"name": "x", "directory": "."}')).status).toBe(404);
  expect((await post('projects/shop/jobs', '{"type": "mail", "command": "true"}')).status).toBe(
    400,
  );
});

test('a payload reaches its handler digit for digit, and a repeated id gives the first job', async () => {
  const { sdk, project, jobs, runsOf, post } = await openApi();
  const payload = String.raw`{"id": 12345678901234567890, "price": 1.10, "nul": "\u0000"}`;
  const body = `{"type": "mail", "id": "a/b", "payload": ${payload}}`;
  expect((await post('projects/shop/jobs', body)).status).toBe(201);
  expect((await post('projects/shop/jobs', body)).status).toBe(200);
  expect(await sdk.projectJobs.add('shop', 'other', { id: 'a/b' })).toMatchObject({ type: 'mail' });
  await sdk.projectJobs.add('shop', 'mail', { payload: [2n ** 64n] });

  await jobs(project);
  const outputs = (await runsOf(project)).map(({ output }) => output);
  expect(outputs).toEqual([payload, '[18446744073709551616]']);
  expect(await sdk.projectJobs.get('shop', 'a/b')).toMatchObject({ payloadJson: payload });
  expect((await sdk.projectJobs.list('shop', { state: 'done' })).items).toHaveLength(2);
  await expect(sdk.projectJobs.retry('shop', 'a/b')).rejects.toMatchObject({ status: 409 });
  await expect(sdk.projectJobs.retry('shop', 'c')).rejects.toMatchObject({ status: 404 });
  const large = { payload: 'x'.repeat(256 * 1024) };
  await expect(sdk.projectJobs.add('shop', 'mail', large)).rejects.toThrow(/at most 256 KiB/);
  expect((await post('projects/shop/jobs', '{"type":')).status).toBe(400);
});
