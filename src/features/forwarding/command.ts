import { Command } from 'commander';
import {
  DESTINATION_ACTIONS,
  type DestinationAction,
  type DestinationItem,
} from '../../contracts/destinations.js';
import { itemTable } from '../../platform/cli/list.js';
import { jsonOption, relativeTime, report, type JsonFlag } from '../../platform/cli/output.js';
import { connect } from '../../sdk/client.js';
import { describeAction, describeTest } from './rules/words.js';

function describeAll(items: DestinationItem[]): string[] {
  if (items.length === 0) return ['None found. List your bots in the setting `destinations`.'];
  const rows = itemTable<DestinationItem>(
    {
      NAME: ({ name }) => name,
      STATE: ({ state }) => state,
      BACKLOG: ({ backlog }) => backlog,
      OLDEST: ({ oldestForwardAt }) => relativeTime(oldestForwardAt),
      'SET ASIDE': ({ setAside }) => setAside,
      LATENCY: ({ latencyMs }) => (latencyMs === null ? null : `${latencyMs} ms`),
      'LAST POST': ({ lastAttemptAt }) => relativeTime(lastAttemptAt),
      'LAST RESULT': ({ lastResult }) => lastResult,
    },
    items,
  );
  return [
    ...rows,
    ...items.flatMap(({ name, detail }) => (detail === null ? [] : ['', `${name}: ${detail}`])),
  ];
}

export function destinationsCommand(): Command {
  const command = new Command('destinations').description(
    'see and steer the bots that deliveries are forwarded to',
  );
  const add = (name: string, does: string) =>
    command
      .command(name, { isDefault: name === 'list' })
      .description(does)
      .addOption(jsonOption());

  add('list', 'show the state, backlog, last result and latency of each; the default').action(
    async (flags: JsonFlag) => {
      const page = await (await connect()).destinations.list();
      report(flags, page, () => describeAll(page.items));
    },
  );
  for (const action of Object.keys(DESTINATION_ACTIONS) as DestinationAction[]) {
    add(`${action} <name>`, DESTINATION_ACTIONS[action]).action(
      async (name: string, flags: JsonFlag) => {
        const item = await (await connect()).destinations[action](name);
        report(flags, item, () => [describeAction(action, item)]);
      },
    );
  }
  add('test <name>', 'post a signed ping; exits 1 unless the answer is a 2xx').action(
    async (name: string, flags: JsonFlag) => {
      const test = await (await connect()).destinations.test(name);
      report(flags, test, () => [
        describeTest(name, test),
        ...(test.answer ? [`Its answer: ${test.answer.trim()}`] : []),
      ]);
      if (!test.ok) process.exitCode = 1;
    },
  );
  return command;
}
