import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { commandName } from '../dev/stack/welcome.js';
import { describeNewFiles, writeNewFiles } from '../platform/cli/new-files.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { packagePath } from '../platform/package.js';

/** Their templates have no leading dot, since npm leaves some such files out of a package. */
const FILES = ['hookwarden.yaml', '.env', '.gitignore', 'bot.mjs', 'bot.test.mjs'];

export function initCommand() {
  return new Command('init')
    .description(
      'write the settings, a .env and a starter bot with its test, and overwrite nothing',
    )
    .addOption(jsonOption())
    .action((flags: JsonFlag) => {
      const templateOf = (name: string) =>
        readFileSync(packagePath(`examples/starter/${name.replace(/^\./, '')}`), 'utf8');
      const files = writeNewFiles(
        '.',
        Object.fromEntries(FILES.map((name) => [name, templateOf(name)])),
      );
      report(flags, files, () => [
        ...describeNewFiles(files),
        ...(files.kept.includes('.gitignore')
          ? ['Check that it lists .env, .hookwarden/ and *.pem.']
          : []),
        '',
        'Test the bot:       node --test bot.test.mjs',
        `Run it all:         ${commandName()} up`,
        `Connect to GitHub:  ${commandName()} app create --url https://YOUR-HOST`,
      ]);
    });
}
