import { Console } from 'node:console';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';
import { DateTime } from 'luxon';
import type { SubjectKindName } from '../../../contracts/subjects.js';
import { jsonOption, report, type JsonFlag } from '../../../platform/cli/output.js';
import { openProgress } from '../../../platform/cli/progress.js';
import { timeOption } from '../../../platform/cli/time-option.js';
import { DAY } from '../../../platform/duration.js';
import { describeError, UsageError } from '../../../platform/errors.js';
import { counted, withCommas } from '../../../platform/text/counted.js';
import type { BotHandler } from '../../../sdk/bot-context.js';
import { connect } from '../../../sdk/client.js';
import type { Difference, ReplayOptions } from '../../../sdk/replay.js';
import { IS_REPLAY } from '../../../sdk/run-bot.js';

const MAX_UNKNOWN_SHOWN = 10;

const NOUNS: Record<SubjectKindName, [string, string?]> = {
  pull_request: ['pull request'],
  issue: ['issue'],
  workflow_run: ['run'],
  merge_group: ['merge group'],
  repository: ['repository', 'repositories'],
};

async function loadHandler(file: string): Promise<BotHandler<SubjectKindName>> {
  Object.assign(globalThis, { [IS_REPLAY]: true });
  // Standard output is the report's.
  globalThis.console = new Console(process.stderr);
  const { default: handler } = (await import(pathToFileURL(resolve(file)).href).catch(
    (error: unknown) => {
      throw new UsageError(`${file} cannot be loaded: ${describeError(error)}`);
    },
  )) as { default?: unknown };
  if (typeof handler === 'function') return handler as BotHandler<SubjectKindName>;
  throw new UsageError(
    `${file} has no function as its default export. Put \`export default\` before its handler.`,
  );
}

function lineOf({ subject, startedAt, call, changes }: Difference): string {
  const isThisWeek = Date.now() - startedAt.getTime() < 7 * DAY;
  const time = DateTime.fromJSDate(startedAt)
    .setLocale('en')
    .toFormat(isThisWeek ? 'ccc HH:mm' : 'yyyy-MM-dd HH:mm');
  return `${subject}  ${time}  ${changes.join('; ')}  (call ${call})`;
}

async function replay(
  bot: string,
  file: string,
  { json, since, subject }: JsonFlag & { since?: Date; subject?: string },
) {
  const handler = await loadHandler(file);
  const progress = openProgress();
  const subjects = new Map<SubjectKindName, Set<string>>();
  const unknowns: Difference[] = [];
  const startMs = Date.now();
  let done = 0;
  const onCall: ReplayOptions['onCall'] = ({ verdict, kind, ...call }) => {
    subjects.set(kind, (subjects.get(kind) ?? new Set<string>()).add(call.subject));
    if (verdict === 'unknown' && unknowns.length < MAX_UNKNOWN_SHOWN) unknowns.unshift(call);
    const fraction =
      since && Math.min(1, Math.max(0, (startMs - +call.startedAt) / (startMs - +since)));
    if (++done % 100 === 0) progress.show(`${counted(done, 'call')} replayed`, fraction);
  };
  const result = await (
    await connect()
  ).bots
    .replay(bot, handler, { since, subject, onCall })
    .finally(progress.clear);
  const { calls, same, unknown, differences } = result;
  if (calls === 0 || same < calls) process.exitCode = 1;
  const on = [...subjects].map(([kind, { size }]) => counted(size, ...NOUNS[kind])).join(' and ');
  report({ json }, result, () =>
    calls === 0
      ? [`${bot} has no recorded call${since ? ' in that time' : ''}, so nothing was compared.`]
      : [
          `${counted(calls, 'call')} on ${on}: ${withCommas(same)} the same, ${withCommas(differences.length)} differ${unknown > 0 ? `, ${withCommas(unknown)} unknown` : ''}`,
          ...differences.map(lineOf),
          ...unknowns.map((call) =>
            lineOf({ ...call, changes: [`unknown: ${call.changes.join('; ')}`] }),
          ),
          'Each call was replayed alone: the later ones are those that the old code caused.',
        ],
  );
}

export const replayCommand = () =>
  new Command('replay')
    .description(
      "run a module's default export on a bot's recorded calls, and list what it would do otherwise; exits 1 unless all are the same",
    )
    .argument('<bot>')
    .argument('<module>', 'such as ./labeller-v2.js')
    .addOption(timeOption('--since <time>'))
    .option('--subject <subject>', 'such as acme/api#3')
    .addOption(jsonOption())
    .action(replay);
