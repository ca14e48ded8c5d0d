import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSimulatedGitHub } from '../../dist/dev/github/simulated-github.js';

// It begins once every loop has finished or opened its first cycle, and holds a whole period of the slowest.
const SETTLING_SECONDS = 30;
const MINUTES = 11;
const MINUTES_A_MONTH = 30 * 24 * 60;

/** The server counts each call and command that Temporal Cloud would bill in its metric `action`. */
async function countActions(folder) {
  const logs = join(folder, 'stack');
  const log = readdirSync(logs, { recursive: true }).find((path) => path.endsWith('temporal.log'));
  const [url] = /http:\S+\/metrics/.exec(readFileSync(join(logs, log), 'utf8'));
  const lines = (await (await fetch(url)).text()).split('\n');
  return lines
    .filter((line) => /^action(_total)?\{.*namespace="default"/.test(line))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export default async function actions({ folder, start }) {
  const github = await startSimulatedGitHub({ tokens: ['token'] });
  await start('serve', {
    settings: { temporal: { fewerActions: true } },
    env: { GITHUB_API_URL: github.url, GITHUB_TOKEN: 'token' },
  });
  await sleep(SETTLING_SECONDS * 1000);
  const before = await countActions(folder);
  await sleep(MINUTES * 60_000);
  const counted = (await countActions(folder)) - before;
  await github.close();
  const monthly = (counted / MINUTES) * MINUTES_A_MONTH;
  return [
    [
      'Temporal actions a month, idle, with fewerActions',
      `${Math.round(monthly / 1000)},000 (${counted} in ${MINUTES} min)`,
      'under 1,000,000',
      counted > 0 && monthly < 1_000_000,
    ],
  ];
}
