import { expect, test } from 'vitest';
import { startGitHub } from '../support/github.js';
import { createFolder, startCli } from '../support/process.js';
import { waitFor } from '../support/wait.js';
import { launchChromium } from './chromium.js';

async function setUp(more = []) {
  const github = await startGitHub();
  github.addRepository('acme/api');
  const options = { cwd: createFolder(), env: { GITHUB_API_URL: github.url }, stdin: 'pipe' };
  const cli = startCli(['app', 'create', '--url', 'https://hooks.example.com', ...more], options);
  const address = await waitFor(() => /^(http|data):\S+(?=\n)/m.exec(cli.output.stderr)?.[0]);
  return { options, cli, address, page: await (await launchChromium()).newPage() };
}

test('one press creates an App with which doctor is content, and a wrong state does not', async () => {
  const { options, cli, address, page } = await setUp();
  const forged = await page.goto(new URL('/created?code=abc&state=0', address).href);
  expect(forged.status()).toBe(403);
  await page.goto(address);
  await page.getByRole('button', { name: 'Continue to GitHub' }).click();
  await page.getByText('The App is created and saved').waitFor();
  expect((await cli.ended).code).toBe(0);

  const { checks } = (await startCli(['doctor', '--json'], options).ended).json();
  expect(Object.fromEntries(checks.map(({ name, status }) => [name, status]))).toMatchObject({
    credentials: 'ok',
    permissions: 'ok',
    events: 'ok',
    'hook URL': 'ok',
    'hook secret': 'ok',
  });
});

test('the address for a browser on another machine holds the whole form', async () => {
  const { cli, address, page } = await setUp(['--paste']);
  await page.goto(address);
  await page.getByRole('button', { name: 'Continue to GitHub' }).click();
  expect((await cli.ended).code).toBe(0);
});
