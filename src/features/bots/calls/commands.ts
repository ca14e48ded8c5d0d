import { Command } from 'commander';
import type { CallItem } from '../../../contracts/calls.js';
import { pageLines, withPaging } from '../../../platform/cli/list.js';
import { jsonOption, report, type JsonFlag } from '../../../platform/cli/output.js';
import { timeOption } from '../../../platform/cli/time-option.js';
import { counted, withCommas } from '../../../platform/text/counted.js';
import type { CallOptions } from '../../../sdk/bots.js';
import { connect } from '../../../sdk/client.js';
import { describeStep, describeWaking, describeWrite } from './rules/words.js';

const MAX_LINE_CHARS = 200;

function linesOf(call: CallItem): string[] {
  const { id, bot, version, subject, startedAt, outcome, note, error, steps, writes, dryRun } =
    call;
  const who = [bot, version, dryRun && '(dry run)'].filter(Boolean).join(' ');
  const details = [
    ...steps.map(describeStep),
    ...writes.map(describeWrite),
    ...(note === null ? [] : [`note: ${note.slice(0, MAX_LINE_CHARS)}`]),
    ...(error === null ? [] : `error: ${error}`.split(/\r?\n/)),
  ];
  const time = startedAt.toISOString().replace(/\.\d+/, '');
  return [
    `${id}  ${time}  ${who}  ${subject}  ${outcome}, after ${describeWaking(call)}`,
    ...details.map((line) => `    ${line}`),
  ];
}

export function logCommand(): Command {
  const command = new Command('log')
    .description('list the calls of one bot or of all, newest first, with their steps and writes')
    .argument('[bot]')
    .option('--subject <subject>', 'such as acme/api#3')
    .addOption(timeOption('--since <time>'))
    .option('--failed', 'only those that failed');
  return withPaging(command, 50).action(
    async (bot: string | undefined, { json, ...query }: JsonFlag & CallOptions) => {
      const page = await (await connect()).bots.calls(bot, query);
      report({ json }, page, () => pageLines(page, page.items.flatMap(linesOf)));
    },
  );
}

export const exportCommand = () =>
  new Command('export')
    .description('print a call as the JSON that testHandler takes')
    .argument('<call>', 'its id, from bots log')
    .addOption(jsonOption())
    .action(async (id: string) =>
      report({ json: true }, await (await connect()).bots.export(id), () => []),
    );

export const diffCommand = () =>
  new Command('diff')
    .description('list the subjects on which two bots last disagreed')
    .argument('<bot>')
    .argument('<other>')
    .addOption(jsonOption())
    .action(async (bot: string, other: string, flags: JsonFlag) => {
      const answer = await (await connect()).bots.diff(bot, other);
      const { compared, items } = answer;
      report(flags, answer, () => [
        compared === 0
          ? `No subject has a recorded call of both. Start ${bot} and ${other}, or wake them.`
          : `${counted(compared, 'subject')} handled by both: ${other} differs on ${withCommas(items.length)}`,
        ...items.map(({ subject, changes }) => `${subject}  ${changes.join('; ')}`),
      ]);
    });
