import { accessSync, constants } from 'node:fs';
import { Command, InvalidArgumentError } from 'commander';
import { readNeeds } from '../app/doctor/needs.js';
import { buildManifest, type Wishes } from '../app/github-app/manifest.js';
import { registerApp } from '../app/github-app/register.js';
import { saveApp } from '../app/github-app/save.js';
import { whyUnfitForHook } from '../core/doctor/rules/hook-url.js';
import { jsonOption, printError, report, type JsonFlag } from '../platform/cli/output.js';
import { addPermission } from '../platform/cli/permission-option.js';
import { describeError, UsageError } from '../platform/errors.js';
import { createLogger } from '../platform/log.js';
import { openDatabase } from '../platform/postgres/database.js';
import { inheritedEnvironment } from '../platform/settings/environment.js';
import type { Environment } from '../platform/settings/variables.js';
import { loadContext } from './context.js';

type Flags = JsonFlag & Wishes & { org?: string; port: number; paste?: boolean };

export function appCommand() {
  const command = new Command('app').description('set up the GitHub App');
  command
    .command('create')
    .description('create the App at GitHub, and save its id, key and secret in this folder')
    .requiredOption(
      '--url <url>',
      'where GitHub reaches Hookwarden, such as https://hooks.example.com',
    )
    .option('--org <name>', 'the organization that owns it (default: you)', parseOrganization)
    .option('--name <name>', "the name to suggest in GitHub's form")
    .option(
      '--event <name>',
      'one more event to subscribe to; repeatable',
      (name: string, before?: string[]) => [...(before ?? []), name],
    )
    .option(
      '--permission <name:level>',
      'one more permission, such as contents:write; repeatable',
      addPermission,
    )
    .option('--paste', 'for a browser on another machine; the default over SSH')
    .option('--port <port>', 'of the page on loopback; 0 is any free one', parsePort, 0)
    .addOption(jsonOption())
    .action(async (flags: Flags) => {
      const { config } = loadContext();
      const { env } = config;
      refuseUnlessReady(env);
      const unfit =
        URL.canParse(flags.url) && whyUnfitForHook(new URL(flags.url), env.GITHUB_API_URL);
      if (unfit)
        throw new UsageError(
          `--url is an address which ${unfit}. Give the https address of a proxy or a tunnel in front of Hookwarden, such as https://hooks.example.com.`,
        );
      // The bots that exist say which kinds of subject are in use.
      const db =
        env.DATABASE_URL === undefined
          ? undefined
          : openDatabase(env.DATABASE_URL, createLogger('silent'));
      const needs = await readNeeds(config, db).finally(() => db?.close());
      const { manifest, unknownEvents } = buildManifest(needs, flags);
      if (unknownEvents.length > 0)
        printError(
          `A destination names ${unknownEvents.join(', ')}, which we cannot subscribe to. Check the App's settings afterwards.`,
        );
      const inherited = inheritedEnvironment();
      const registration = {
        apiUrl: env.GITHUB_API_URL,
        organization: flags.org,
        manifest,
        port: flags.port,
        isRemote: flags.paste ?? (inherited.SSH_CONNECTION !== undefined && flags.port === 0),
      };
      const created = await registerApp(registration, (app) => ({
        appId: String(app.id),
        keyFile: saveApp(app, env.GITHUB_WEBHOOK_SECRET),
        installUrl: `${app.html_url}/installations/new`,
      }));
      if (inherited.GITHUB_WEBHOOK_SECRET)
        printError(
          'GITHUB_WEBHOOK_SECRET is also set in the environment, which wins over .env. Unset it there, or deliveries will be refused.',
        );
      report(flags, created, () => [
        `The App ${created.appId} is created. Its key is in ${created.keyFile}, and its id and webhook secret are in .env.`,
        '',
        `1. Restart Hookwarden.`,
        `2. Install the App on your repositories: ${created.installUrl}`,
        `3. Run: hookwarden doctor && hookwarden backfill`,
      ]);
    });
  return command;
}

function parseOrganization(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  const [, meant = 'acme'] = /(?:^@|\.[^/]+\/(?:orgs\/|organizations\/)?)([\w-]+)/.exec(text) ?? [];
  throw new InvalidArgumentError(`It must be the organization's name alone, such as ${meant}.`);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65536) return Number(text);
  throw new InvalidArgumentError('It must be a port, 0 to 65535.');
}

function refuseUnlessReady(env: Environment): void {
  const names = ['GITHUB_APP_ID', 'GITHUB_APP_PRIVATE_KEY', 'GITHUB_APP_PRIVATE_KEY_PATH'] as const;
  const set = names.filter((name) => env[name] !== undefined);
  if (set.length > 0)
    throw new UsageError(
      `An App is set already. To create another, first remove ${set.join(' and ')}.`,
    );
  try {
    accessSync('.', constants.W_OK);
  } catch (error) {
    throw new UsageError(
      `The App's key could not be saved in this folder (${describeError(error)}). Run this as its owner.`,
    );
  }
}
