import { existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeError } from '../../platform/errors.js';
import { writePrivateFile } from '../../platform/private-files.js';
import { withVariables } from '../../platform/settings/dotenv.js';
import { readTextFile } from '../../platform/settings/text-file.js';

export interface CreatedApp {
  id: number | string;
  pem: string;
  webhook_secret: string;
  html_url: string;
}

/** Returns the key's file. GitHub shows the key only once, so the error of a failure says where it is instead. */
export function saveApp(app: CreatedApp, previousSecret: string | undefined): string {
  const keyFile = `github-app-${app.id}.pem`;
  const variables = {
    GITHUB_APP_ID: String(app.id),
    GITHUB_WEBHOOK_SECRET: app.webhook_secret,
    ...(previousSecret !== undefined && { GITHUB_WEBHOOK_SECRET_PREVIOUS: previousSecret }),
  };
  try {
    writePrivateFile(keyFile, app.pem);
    const envFile = existsSync('.env') ? realpathSync('.env') : '.env';
    const all = { ...variables, GITHUB_APP_PRIVATE_KEY_PATH: keyFile };
    writePrivateFile(envFile, withVariables(readTextFile(envFile) ?? '', all));
    return keyFile;
  } catch (cause) {
    const lines = withVariables('', { ...variables, GITHUB_APP_PRIVATE_KEY: btoa(app.pem) });
    // eslint-disable-next-line preserve-caught-error -- the cause would be printed after the key
    throw new Error(
      `The App was created, but could not be saved here (${describeError(cause)}). ${rescue(lines)}`,
    );
  }
}

function rescue(lines: string): string {
  try {
    const file = join(mkdtempSync(join(tmpdir(), 'hookwarden-app-')), 'app.env');
    writePrivateFile(file, lines);
    return `Its key and secret are in ${file}. Add those lines to .env, and delete that file.`;
  } catch {
    // Not through the error, whose length is bounded.
    process.stderr.write(lines);
    return 'No other file could be written either. Copy the lines above into .env now: they are not shown again.';
  }
}
