import { Command, Option } from 'commander';
import { BOT_ACTIONS, type BotItem, type BotToken } from '../../../contracts/bots.js';
import { itemTable } from '../../../platform/cli/list.js';
import {
  jsonOption,
  printError,
  relativeTime,
  report,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import { addPermission } from '../../../platform/cli/permission-option.js';
import { counted } from '../../../platform/text/counted.js';
import { connect } from '../../../sdk/client.js';
import { diffCommand, exportCommand, logCommand } from '../calls/commands.js';
import { replayCommand } from '../calls/replay-command.js';
import { describeAction } from './rules/words.js';

type AccessFlags = JsonFlag & {
  permission?: Record<string, string>;
  repository?: string[];
  allRepositories?: boolean;
  withoutPermissions?: boolean;
  dryRun?: boolean;
  live?: boolean;
  replaces?: string;
};

function describeAll(items: BotItem[]): string[] {
  if (items.length === 0) return ['None found. Add one with `hookwarden bots add`.'];
  const rows = itemTable<BotItem>(
    {
      NAME: ({ name }) => name,
      STATE: ({ state, dryRun }) => (dryRun ? `${state}, dry run` : state),
      BACKLOG: ({ backlog }) => backlog,
      'OLDEST WAIT': ({ waitingSince }) => relativeTime(waitingSince),
      RUNNING: ({ running }) => running,
      UNSENT: ({ unsent }) => unsent,
      FAILURES: ({ failures }) => failures,
      'LAST CONTACT': ({ lastContactAt }) => relativeTime(lastContactAt),
      ON: ({ on }) => on.join(', '),
      REPOSITORIES: ({ repositories }) => repositories?.join(', ') ?? 'all',
    },
    items,
  );
  return [
    ...rows,
    ...items.flatMap(({ name, detail }) => (detail === null ? [] : ['', `${name}: ${detail}`])),
  ];
}

/** The token stands alone on standard output, so that a script can take it. */
function printToken(flags: JsonFlag, answer: BotToken): void {
  report(flags, answer, () => [answer.token]);
  if (flags.json) return;
  printError(`Give this token to ${answer.name} as HOOKWARDEN_BOT_TOKEN. It is not shown again.`);
  if (answer.previousTokenUntil)
    printError(`The old one works until ${answer.previousTokenUntil.toISOString()}.`);
}

export function botsCommand(): Command {
  const command = new Command('bots').description('add, see and steer the named bots');
  const add = (usage: string, does: string) =>
    command
      .command(usage, { isDefault: usage === 'list' })
      .description(does)
      .addOption(jsonOption());
  const bots = async () => (await connect()).bots;

  add(
    'list',
    "show each one's backlog, oldest wait, failures and last contact; the default",
  ).action(async (flags: JsonFlag) => {
    const page = await (await bots()).list();
    report(flags, page, () => describeAll(page.items));
  });
  const withAccess = (usage: string, does: string) =>
    add(usage, does)
      .option(
        '--permission <name:level>',
        'what its wishes and its octokit may do, such as contents:write; repeatable',
        addPermission,
      )
      .option(
        '--repository <owner/name>',
        'limit it to this one, or to owner/*; repeatable',
        (name: string, before?: string[]) => [...(before ?? []), name],
      );
  withAccess('add <name>', 'add a bot, and print its token')
    .option('--dry-run', 'it sees everything, and changes nothing at GitHub')
    .action(async (name: string, flags: AccessFlags) => {
      const { permission: permissions, repository: repositories, dryRun } = flags;
      const added = await (await bots()).add(name, { permissions, repositories, dryRun });
      printToken(flags, added);
      if (flags.json) return;
      const { pull_request: pulls, issue, workflow_run: runs, repository } = added.startsWith;
      printError(
        `It will start with ${counted(pulls, 'open pull request')}${dryRun ? ', as a dry run' : ''}. ` +
          `With the option \`on\`, it could take ${counted(issue, 'open issue')}, ${counted(runs, 'unfinished run')} or ${counted(repository, 'repository', 'repositories')}.`,
      );
    });
  withAccess(
    'update <name>',
    "replace a bot's permissions or its scope, or end its dry run; it keeps its token and queue",
  )
    .addOption(
      new Option('--all-repositories', 'lift the limit on repositories').conflicts('repository'),
    )
    .addOption(
      new Option('--without-permissions', 'take all its permissions away').conflicts('permission'),
    )
    .option('--live', 'end its dry run, forget the steps of that, and wake every subject')
    .option(
      '--replaces <bot>',
      'with --live: pause this one, and inherit its labels, comments, commands seen and steps',
    )
    .action(async (name: string, flags: AccessFlags) => {
      const item = await (
        await bots()
      ).update(name, {
        permissions: flags.withoutPermissions ? {} : flags.permission,
        repositories: flags.allRepositories ? null : flags.repository,
        dryRun: flags.live ? false : undefined,
        replaces: flags.replaces,
      });
      const permissions = Object.entries(item.permissions).map((pair) => pair.join(':'));
      report(flags, item, () => [
        `${name} may work on ${item.allowedRepositories?.join(', ') ?? 'all repositories'}, with ${permissions.join(', ') || 'no permissions'}.`,
        ...(flags.live ? [`It is live. Subjects that are due: ${item.backlog}.`] : []),
        ...(flags.replaces === undefined
          ? []
          : [`${flags.replaces} is paused. Remove it once you no longer need its calls.`]),
      ]);
    });
  add('rotate <name>', 'print a new token for a bot')
    .option(
      '--overlap <duration>',
      'how long the old one still works; the default is bots.rotationOverlap',
    )
    .action(async (name: string, flags: JsonFlag & { overlap?: string }) => {
      printToken(flags, await (await bots()).rotate(name, { overlap: flags.overlap }));
    });
  add('remove <name>', 'remove a bot, with its tokens, its queue, its steps and its calls').action(
    async (name: string, flags: JsonFlag) => {
      report(flags, await (await bots()).remove(name), () => [`${name} is removed.`]);
    },
  );
  for (const action of ['pause', 'resume'] as const) {
    add(`${action} <name>`, BOT_ACTIONS[action]).action(async (name: string, flags: JsonFlag) => {
      const item = await (await bots())[action](name);
      report(flags, item, () => [describeAction(action, item)]);
    });
  }
  add('wake <name> [subject]', BOT_ACTIONS.wake).action(
    async (name: string, subject: string | undefined, flags: JsonFlag) => {
      const item = await (await bots()).wake(name, subject);
      report(flags, item, () => [describeAction('wake', item, subject)]);
    },
  );
  for (const create of [logCommand, diffCommand, replayCommand, exportCommand])
    command.addCommand(create());
  return command;
}
