import { randomBytes } from 'node:crypto';
import { join, relative } from 'node:path';
import { destination } from 'pino';
import { createLogger } from '../../platform/log.js';
import { packagePath } from '../../platform/package.js';
import { openDatabase } from '../../platform/postgres/database.js';
import { migrate } from '../../platform/postgres/migrate.js';
import { shellWord } from '../../platform/text/shell-word.js';
import type { BotHandler } from '../../sdk/bot-context.js';
import { bots } from '../../sdk/bots.js';
import { jobs } from '../../sdk/jobs.js';
import { pullRequests } from '../../sdk/pull-requests.js';
import { createRequest } from '../../sdk/request.js';
import { serve } from '../../serve.js';
import type { Addresses } from '../../server.js';
import { LOOPBACK } from '../stack/ports.js';
import { configureFolder, writeLauncher } from './folder.js';
import { showReplay } from './replay.js';
import { BOT_REPOSITORY, runScenarios, type Subjects } from './scenarios.js';
import { startSimulation } from './simulation.js';
import { generateTraffic } from './traffic.js';

export interface DemoOptions {
  /** An absolute path. The settings, the log and the launcher are written there. */
  folder: string;
  /** The variables that reach three empty services. */
  services: { DATABASE_URL: string; TEMPORAL_UI_URL: string } & Record<string, string>;
  /** End after the repairs. */
  exit: boolean;
  say: (line: string) => void;
  signal: AbortSignal;
}

/** Runs `serve` and two bots against the simulated GitHub. It reads none of the user's settings. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const { folder, services, say } = options;
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  const [secret, adminToken] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
  const logFile = join(folder, 'logs', 'hookwarden.log');
  const log = createLogger('info', destination({ dest: logFile, mkdir: true, sync: true }));
  const simulation = await startSimulation(secret);
  const db = openDatabase(services.DATABASE_URL, log, { connections: 2 });
  const configure = (PORT: string, ADMIN_PORT: string) =>
    configureFolder(folder, {
      ...services,
      ...simulation.variables,
      GITHUB_WEBHOOK_SECRET: secret,
      ADMIN_TOKEN: adminToken,
      HOST: LOOPBACK,
      PORT,
      ADMIN_PORT,
    });
  const running: Promise<void>[] = [];

  try {
    await migrate(services.DATABASE_URL, log);
    const config = configure('0', '0');
    const { webhookUrl, adminUrl } = await new Promise<Addresses>((onReady, reject) => {
      running.push(serve(config, log, { signal, onReady }).catch(reject));
    });
    configure(new URL(webhookUrl).port, new URL(adminUrl).port);
    simulation.hook.url = webhookUrl;
    const launcher = shellWord(relative('.', writeLauncher(folder)));

    const request = createRequest(() => ({ adminUrl, adminToken }));
    const bot = pullRequests(request);
    const failed = (err: unknown) => log.warn({ err }, "the demo's bot met an error");
    const handle = ({ url }: { url: string | null }) =>
      log.info({ url }, "the demo's bot handled a pull request");
    running.push(
      bot.handle(handle, { signal, pollIntervalMs: 500, onError: failed }).catch(failed),
    );
    const { default: autoMerge } = (await import(packagePath('examples/auto-merge.js'))) as {
      default: BotHandler;
    };
    const named = bots(request, request);
    await named.add('demo-merge', {
      permissions: { contents: 'write' },
      repositories: [BOT_REPOSITORY],
    });
    running.push(named.run('demo-merge', { signal, onError: failed }, autoMerge).catch(failed));

    greeting(adminUrl, adminToken, services.TEMPORAL_UI_URL, logFile).forEach(say);
    const subjects = await runScenarios({
      db,
      simulation,
      jobs: jobs(request),
      say,
      signal,
    });
    say('');
    say('All four were repaired by the real workers.');
    await showReplay(named, autoMerge, say);
    if (options.exit) return;
    suggestedCommands(launcher, subjects).forEach(say);
    await generateTraffic(simulation, signal);
  } catch (cause) {
    if (!options.signal.aborted)
      throw new Error(`The demo failed (its log is ${logFile})`, { cause });
  } finally {
    ended.abort();
    await Promise.all(running);
    await Promise.all([db.close(), simulation.close()]);
  }
}

function greeting(adminUrl: string, token: string, temporalUrl: string, logFile: string): string[] {
  return [
    '',
    'This is Hookwarden on a simulated GitHub, with seconds in place of minutes and days.',
    '',
    `  Dashboard        ${adminUrl}/`,
    `  Admin token      ${token}`,
    `  Temporal Web UI  ${temporalUrl}`,
    `  Log              ${relative('.', logFile)}`,
    '',
    'Four things now go wrong. Each repair is reported once the database shows it.',
    '',
  ];
}

function suggestedCommands(launcher: string, { pullRequest, guid, jobUrl }: Subjects): string[] {
  const commands = [
    `why ${shellWord(pullRequest)}`,
    `why ${guid}`,
    `why ${jobUrl}`,
    'deliveries list',
    'bots',
    'bots log',
    `bots replay demo-merge ${shellWord(packagePath('examples/auto-merge.js'))}`,
    'status',
  ];
  return [
    'Try these from another terminal, in this folder. They reach only the demo.',
    '',
    ...commands.map((command) => `  ${launcher} ${command}`),
    '',
    'A little traffic goes on until Ctrl-C. The next demo starts empty.',
  ];
}
