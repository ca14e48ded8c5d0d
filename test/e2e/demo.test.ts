import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runDemo } from '../../src/dev/demo/demo.js';
import { claimDirectory } from '../../src/dev/stack/stack-directory.js';
import { startGitHub } from '../support/github.js';
import { createFolder, startProgram } from '../support/process.js';
import { createDatabase, createNamespace, createVhost, onFinished } from '../support/services.js';
import { waitFor } from '../support/wait.js';

test("the demo shows four repairs and answers its own commands, whatever the user's settings", async () => {
  const theirs = await startGitHub();
  const env = {
    ...theirs.env,
    ADMIN_PORT: new URL(theirs.url).port,
    HOOKWARDEN_CONFIG: 'none.yaml',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onFinished(() => vi.unstubAllEnvs());
  const { address, namespace } = await createNamespace();
  const services = {
    DATABASE_URL: await createDatabase(),
    AMQP_URL: await createVhost(),
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    TEMPORAL_UI_URL: `http://${address}`,
  };
  const folder = createFolder();
  const stop = new AbortController();
  let said = '';
  const say = (line) => (said += `${line}\n`);
  const demo = runDemo({ folder, services, exit: false, say, signal: stop.signal });
  onFinished(() => (stop.abort(), demo));
  await Promise.race([demo, waitFor(() => said.includes('Ctrl-C'), { timeoutMs: 100_000 })]);
  for (const repair of ['RECOVERED', 'REAPED', 'RETRIED', 'MERGED']) expect(said).toContain(repair);
  expect(said).toMatch(
    /the same code: (\d+) calls, \1 the same.*acme\/web#1 {2}would have merged/s,
  );

  const cwd = createFolder({ '.env': 'not even valid' });
  const why = (thing) =>
    startProgram(join(folder, 'hookwarden'), ['why', thing], { cwd, env }).ended;
  const [job, unknown] = await Promise.all([
    why(/why (https:\S+)/.exec(said)[1]),
    why('acme/api#9999'),
  ]);
  expect(job).toMatchObject({ code: 0, stdout: expect.stringContaining('through a reaper') });
  expect(unknown).toMatchObject({ code: 1, stdout: expect.stringContaining('backfill') });
  expect(theirs.requests).toEqual([]);
}, 120_000);

test('a demo starts with an empty folder, and a second one at the same time is refused', async () => {
  const folder = createFolder({ 'stack.json': 'damaged', '.env': 'OLD=1' });
  const claim = () => claimDirectory(folder, vi.fn(), { command: 'demo', empty: true });
  onFinished((await claim()).release);
  expect(readdirSync(folder).sort()).toEqual(['.gitignore', 'lock']);
  await expect(claim()).rejects.toThrow('"hookwarden demo" is already running');
});
