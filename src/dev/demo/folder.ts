import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { features } from '../../app/features.js';
import { packagePath } from '../../platform/package.js';
import { readEnvironmentFile } from '../../platform/settings/environment.js';
import { shellWord } from '../../platform/text/shell-word.js';
import { loadConfig, type Config } from '../../runtime/config.js';
import { writePrivateFile } from '../../platform/private-files.js';

const CLI = packagePath('dist/cli/main.js');

/** Minutes, hours and days become seconds. Nothing else differs from the defaults. */
const SETTINGS = {
  jobs: { runningLookAfter: '8s', lookUpBackoff: { initial: '5s', max: '30s' } },
  workers: {
    hooks: { window: '4s', onceWindow: '4s', sleepBetweenCycles: '1s', overlap: '1m' },
    'orphaned-runners': { sleepBetweenCycles: '3s' },
    'idle-pull-requests': { sleepBetweenCycles: '3s', idleStep: '12s' },
    maintenance: { sleepBetweenCycles: '10s', quietFor: '20s' },
    cleanup: { onceWindow: '2s' },
  },
};

/** Writes the demo's own `.env` and settings, and reads the configuration from those alone. */
export function configureFolder(folder: string, variables: Record<string, string>): Config {
  const [envFile, settingsFile] = [join(folder, '.env'), join(folder, 'hookwarden.yaml')];
  const lines = Object.entries({ ...variables, HOOKWARDEN_CONFIG: settingsFile }).map(
    ([name, value]) => `${name}=${JSON.stringify(value)}\n`,
  );
  writePrivateFile(envFile, lines.join(''));
  writePrivateFile(settingsFile, stringify(SETTINGS));
  return loadConfig(features, readEnvironmentFile(envFile));
}

/**
 * A `hookwarden` that reaches only the demo. The plain one would go by the user's `.env` and shell,
 * and might repair or pause their real system.
 */
export function writeLauncher(folder: string): string {
  const path = join(folder, 'hookwarden');
  const command = [process.execPath, CLI].map(shellWord).join(' ');
  writePrivateFile(
    path,
    `#!/bin/sh\ncd ${shellWord(folder)} && exec env -i PATH="$PATH" TERM="$TERM" ${command} "$@"\n`,
  );
  chmodSync(path, 0o700);
  return path;
}
