import { Command, Option } from 'commander';
import {
  DELIVERY_STATES,
  FORWARD_STATES,
  type DeliveryItem,
  type ReplayOptions,
} from '../../contracts/deliveries.js';
import { itemTable, listCommand } from '../../platform/cli/list.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../platform/cli/output.js';
import { timeOption } from '../../platform/cli/time-option.js';
import { UsageError } from '../../platform/errors.js';
import { connect } from '../../sdk/client.js';
import { paginate } from '../../sdk/collection.js';
import { eventName } from './rules/delivery.js';

const deliveries = async () => (await connect()).deliveries;

const COLUMNS = {
  GUID: (delivery: DeliveryItem) => delivery.id,
  EVENT: eventName,
  REPOSITORY: (delivery: DeliveryItem) => delivery.repository,
  STATE: (delivery: DeliveryItem) => delivery.state,
  RECEIVED: (delivery: DeliveryItem) => relativeTime(delivery.receivedAt),
};

function withFilters(command: Command): Command {
  return command
    .addOption(new Option('--state <state>').choices(DELIVERY_STATES))
    .option('--event <name>', 'such as pull_request')
    .addOption(
      new Option('--forward <state>', 'with a forward in this state').choices(FORWARD_STATES),
    )
    .addOption(timeOption('--since <time>'))
    .addOption(timeOption('--until <time>'));
}

export function deliveriesCommand(): Command {
  const command = new Command('deliveries').description('list, show and replay deliveries');
  command.addCommand(
    withFilters(listCommand(async (query) => (await deliveries()).list(query), COLUMNS)),
    { isDefault: true },
  );

  command
    .command('show <guid>')
    .description("a delivery's timeline")
    .option('--payload', 'print its JSON instead')
    .addOption(jsonOption())
    .action(async (guid: string, flags: JsonFlag & { payload?: boolean }) => {
      const api = await deliveries();
      if (flags.payload) {
        const payload = await api.payload(guid);
        // Byte for byte into a file or a pipe, and made safe for a terminal.
        return process.stdout.isTTY
          ? report({}, null, () => payload.split(/\r?\n/))
          : void process.stdout.write(payload);
      }
      const delivery = await api.get(guid);
      report(flags, delivery, () => [
        `${delivery.id}: ${eventName(delivery)}${delivery.repository === null ? '' : ` in ${delivery.repository}`}, ${delivery.state}`,
        '',
        ...table(
          ['TIME', 'WHAT'],
          delivery.timeline.map(({ at, text }) => [at.toISOString(), text]),
        ),
      ]);
    });

  withFilters(command.command('replay [guid]'))
    .description('apply and forward again one delivery, or the finished ones that match')
    .option('--repository <owner/name>')
    .option('--destination <name>', 'only forward again, to this one')
    .option('--dry-run', 'only list them')
    .addOption(jsonOption())
    .action(
      async (
        guid: string | undefined,
        { json, dryRun, destination, ...filter }: JsonFlag & ReplayOptions,
      ) => {
        if ((guid === undefined) === (Object.keys(filter).length === 0)) {
          throw new UsageError('Give either a GUID or filters, such as --state dead --since 1d.');
        }
        const api = await deliveries();
        const items: DeliveryItem[] =
          guid === undefined ? [] : (await api.replay(guid, { dryRun, destination })).items;
        if (guid === undefined)
          for await (const item of paginate(api.replayMatching, { ...filter, dryRun, destination }))
            items.push(item);
        report({ json }, { dryRun: dryRun ?? false, items }, () => [
          ...(items.length > 0 ? itemTable(COLUMNS, items) : []),
          `${dryRun ? 'Would replay' : 'Replayed'}: ${items.length}.`,
        ]);
      },
    );
  return command;
}
