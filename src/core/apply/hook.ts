import { extname, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packagePath } from '../../platform/package.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Changes } from '../state/changes.js';
import type { ParsedDelivery, Reading } from '../state/snapshots/read-delivery.js';

/** What a feature writes along with the state tables, in their transaction. */
export interface ApplyHook<Part = unknown, Before = unknown> {
  /** Takes what it needs of a payload, which is not kept. */
  read?(delivery: ParsedDelivery): Part;
  /** Runs while the tables are as they were. */
  beforeWrite?(sql: Sql, deliveries: Reading[]): Promise<Before>;
  /** Also runs, with no deliveries, when GitHub's answer has changed the tables. */
  afterWrite(sql: Sql, written: Written<Part, Before>): Promise<unknown>;
}

export interface Written<Part, Before> {
  /** Those that have left `pending`, dead ones too. */
  deliveries: Reading[];
  /** What `read` gave for each that was applied. */
  parts: Part[];
  before: Before | undefined;
  changes: Changes;
}

/** Batches are applied on another thread, so a hook travels as the place of its module and its options. */
export interface BoundHook {
  module: string;
  options: unknown;
}

type Definition<Options> = ((options: Options) => BoundHook) & {
  create(options: Options): ApplyHook;
};

const SOURCE = fileURLToPath(new URL('../..', import.meta.url));

/** Make the result its module's default export, and give that module's `import.meta.url`. `Options` must be plain data. */
export function defineApplyHook<Options, Part, Before>(
  moduleUrl: string,
  create: (options: Options) => ApplyHook<Part, Before>,
): Definition<Options> {
  const module = relative(SOURCE, fileURLToPath(moduleUrl)).slice(0, -extname(moduleUrl).length);
  return Object.assign((options: Options) => ({ module, options }), { create });
}

const definitions = new Map<string, Promise<{ default: Definition<unknown> }>>();

export function loadHooks(bound: readonly BoundHook[] = []): Promise<ApplyHook[]> {
  return Promise.all(
    bound.map(async ({ module, options }) => {
      const loading =
        definitions.get(module) ??
        (import(packagePath(`dist/${module}.js`)) as Promise<{ default: Definition<unknown> }>);
      definitions.set(module, loading);
      return (await loading).default.create(options);
    }),
  );
}

/** Tells the features what GitHub's answer has changed. Call it last in the transaction that stored it. */
export async function announceChanges(
  sql: Sql,
  bound: readonly BoundHook[],
  changes: Changes,
): Promise<void> {
  for (const hook of await loadHooks(bound))
    await hook.afterWrite(sql, { deliveries: [], parts: [], before: undefined, changes });
}
