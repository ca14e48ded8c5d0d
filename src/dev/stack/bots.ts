import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { printError } from '../../platform/cli/output.js';

/** Runs the user's bots until the signal. Their output goes to standard error, like the logs. */
export function startBots(
  files: string[],
  env: Record<string, string | undefined>,
  signal: AbortSignal,
): void {
  for (const file of files) {
    spawn(process.execPath, [resolve(file)], { env, signal, stdio: ['ignore', 2, 2] })
      .on('error', () => undefined)
      .on('close', (code, killedBy) => {
        if (!signal.aborted && killedBy !== 'SIGINT')
          printError(
            `The bot ${file} has ended (${killedBy ?? `exit code ${String(code)}`}). Hookwarden goes on. Start it again with: node ${file}`,
          );
      });
  }
}
