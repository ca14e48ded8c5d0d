import { Command, InvalidArgumentError } from 'commander';
import type { Page } from '../paging.js';
import { jsonOption, report, table, type JsonFlag } from './output.js';

type Columns<Item> = Record<string, (item: Item) => string | number | null>;

/** `list` over a route of the admin API. Each option, also one added later, is a query parameter. */
export function listCommand<Item>(
  fetchPage: (query: Record<string, never>) => Promise<Page<Item>>,
  columns: Columns<Item>,
): Command {
  const command = new Command('list')
    .description('list them, newest first')
    .option('--repository <owner/name>');
  return withPaging(command, 50).action(async ({ json, ...query }: JsonFlag) => {
    const page = await fetchPage(query);
    report({ json }, page, () => pageLines(page, itemTable(columns, page.items)));
  });
}

export function itemTable<Item>(columns: Columns<Item>, items: Item[]): string[] {
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  return table(Object.keys(columns), rows);
}

export function withPaging(command: Command, defaultLimit: number): Command {
  const parseLimit = (text: string) => {
    if (/^([1-9]\d{0,2}|1000)$/.test(text)) return Number(text);
    throw new InvalidArgumentError('It must be a whole number from 1 to 1000.');
  };
  return command
    .option('--limit <count>', 'at most 1000', parseLimit, defaultLimit)
    .option('--cursor <cursor>', 'go on after an earlier page')
    .addOption(jsonOption());
}

export function pageLines({ items, nextCursor }: Page<unknown>, lines: string[]): string[] {
  const shown = items.length === 0 ? ['None found.'] : lines;
  return nextCursor === null ? shown : [...shown, `For more, add --cursor ${nextCursor}`];
}
