import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { packagePath } from '../../platform/package.js';
import { ROOT as DASHBOARD_PATH } from '../../platform/pages/paths.js';
import { LOCAL_ENVIRONMENT_FILE } from '../../platform/settings/environment.js';
import type { Environment } from '../../platform/settings/variables.js';
import { shellWord } from '../../platform/text/shell-word.js';

export interface StackAddresses {
  webhookUrl: string;
  adminUrl: string;
  temporalAddress: string | null;
  temporalUiUrl: string | null;
}

const PACKAGE_ROOT = packagePath('');
const EXAMPLE = `${PACKAGE_ROOT}examples/pull-request.json`;

/** What `up` tells a newcomer once deliveries are taken. `own` is what the user set. */
export function welcome(found: StackAddresses, own: Environment): string[] {
  const whereIs = (name: 'GITHUB_WEBHOOK_SECRET' | 'ADMIN_TOKEN') =>
    own[name] === undefined ? `${name} in ${LOCAL_ENVIRONMENT_FILE}` : `your own ${name}`;
  const rows: [string, string | null][] = [
    ['Webhook URL', found.webhookUrl],
    ['Webhook secret', whereIs('GITHUB_WEBHOOK_SECRET')],
    ['Dashboard', found.adminUrl + DASHBOARD_PATH],
    ['Admin API', `${found.adminUrl}/api/v1`],
    ['Admin token', whereIs('ADMIN_TOKEN')],
    ['Temporal', found.temporalAddress],
    ['Temporal Web UI', found.temporalUiUrl],
  ];
  return [
    '',
    'Hookwarden is up. Ctrl-C stops it, and the data stays.',
    '',
    ...rows.flatMap(([label, value]) => (value === null ? [] : `  ${label.padEnd(17)}${value}`)),
    '',
    'Try it from another terminal, in this folder:',
    '',
    `  ${commandName()} send ${shellWord(shortest(EXAMPLE))} --event pull_request`,
    '',
  ];
}

/** `npx` only where it finds this copy. Anywhere else it would look in the registry. */
export function commandName(): string {
  const inCheckout = relative('.', PACKAGE_ROOT) === '';
  if (inCheckout || existsSync('node_modules/.bin/hookwarden')) return 'npx hookwarden';
  const script = process.argv[1] ?? '';
  return script.endsWith('/bin/hookwarden') ? 'hookwarden' : `node ${shellWord(shortest(script))}`;
}

function shortest(path: string): string {
  const near = relative('.', path);
  return near.startsWith('..') ? path : near;
}
