import { buffer } from 'node:stream/consumers';
import { Command } from 'commander';
import { jsonOption, printError, report, type JsonFlag } from '../../../platform/cli/output.js';
import { UsageError } from '../../../platform/errors.js';
import { decodeText, readTextFile } from '../../../platform/settings/text-file.js';
import { importCrontab } from '../schedule-file/crontab.js';

export function scheduleImportCommand() {
  return new Command('import')
    .description(
      'print a crontab as a schedule file, and say on standard error what it cannot carry over',
    )
    .argument('<file>', 'the crontab, or - for standard input')
    .option('--system', 'each line names a user before its command, as in /etc/crontab')
    .addOption(jsonOption())
    .action(async (path: string, flags: JsonFlag & { system?: boolean }) => {
      const name = path === '-' ? 'standard input' : path;
      const text =
        path === '-' ? decodeText(await buffer(process.stdin), name) : readTextFile(path);
      if (text === undefined)
        throw new UsageError(
          `${path} does not exist. To import your own crontab, run: crontab -l | hookwarden schedule import -`,
        );
      const result = importCrontab(text, {
        hostZone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
        hasUsers: flags.system ?? /(^|\/)(etc\/crontab$|cron\.d\/)/.test(path),
      });
      report(flags, result, () => result.schedule.trimEnd().split('\n'));
      for (const { line, message } of result.notes)
        printError(line === null ? message : `${name}:${line}: ${message}`);
    });
}
