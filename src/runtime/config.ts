import { existsSync } from 'node:fs';
import { z } from 'zod';
import { UsageError } from '../platform/errors.js';
import { gitHubCredentials } from '../platform/github/options.js';
import type { Variable } from '../platform/settings/dotenv.js';
import { readVariables } from '../platform/settings/environment.js';
import { section } from '../platform/settings/fields.js';
import { readTextFile } from '../platform/settings/text-file.js';
import {
  parseVariables,
  type Environment,
  type VariableRules,
} from '../platform/settings/variables.js';
import { hasKey, parseYamlFile } from '../platform/settings/yaml-file.js';
import { FEWER_ACTIONS, sharedSettings, type SharedSettings } from './settings.js';

export interface LoopSettings {
  enabled: boolean;
  sleepBetweenCycles: number;
}

/** The part of a worker's definition that the settings file needs. */
export interface Configurable<Own extends LoopSettings = LoopSettings> {
  name: string;
  /** Its section under `workers`. */
  settings: z.ZodType<Own>;
  /** For a rule that depends on the environment, and so cannot be in the schema. */
  checkSettings?(settings: Own, env: Environment): { key: string; message: string } | undefined;
}

/** Each feature adds the types of its own sections to these two, with `declare module`. */
/* eslint-disable @typescript-eslint/no-empty-object-type */
export interface FeatureSettings {}
export interface WorkerSettings {}
/* eslint-enable @typescript-eslint/no-empty-object-type */

export type Settings = SharedSettings &
  FeatureSettings & { workers: Record<string, LoopSettings> & WorkerSettings };

/** The part of a feature that the settings need. */
export interface ConfigurableFeature {
  /** Its sections at the top of the settings file. */
  settings?: Record<string, z.ZodType>;
  /** Its environment variables. */
  variables?: VariableRules;
  /** Fills in what the settings take from the environment. */
  resolveSettings?(settings: Settings, variables: Map<string, Variable>): Partial<Settings>;
  /** The variables that its settings name as secrets. */
  secretNames?(settings: Settings): string[];
  /** Throws if a secret that a worker process needs is missing. */
  checkSecrets?(config: Config): void;
  /** Its sections that may hold a secret, as `config check` prints them. */
  maskSettings?(settings: Settings): object;
  workers?: readonly Configurable[];
}

export interface Config {
  features: readonly ConfigurableFeature[];
  env: Environment;
  settings: Settings;
  /** The file that the settings came from, or null if all are defaults. */
  settingsFile: string | null;
  /** The variables that the settings name as secrets, as far as they are set. */
  secrets: ReadonlyMap<string, string>;
}

export const workersOf = <Worker>(features: readonly { workers?: readonly Worker[] }[]) =>
  features.flatMap(({ workers = [] }) => workers);

export const variablesOf = (features: readonly ConfigurableFeature[]): VariableRules =>
  Object.fromEntries(features.flatMap(({ variables = {} }) => Object.entries(variables)));

const DEFAULT_FILES = ['hookwarden.yaml', 'hookwarden.yml'];

export function settingsSchema(features: readonly ConfigurableFeature[]): z.ZodType<Settings> {
  const sections = features.flatMap(({ settings = {} }) => Object.entries(settings));
  const workers = workersOf(features).map(({ name, settings }) => [name, settings] as const);
  const schema: z.ZodType = sharedSettings.extend({
    ...Object.fromEntries(sections),
    workers: section(Object.fromEntries(workers)),
  });
  return schema as z.ZodType<Settings>;
}

/** The JSON Schema that editors use to check and complete `hookwarden.yaml`. */
export function settingsJsonSchema(features: readonly ConfigurableFeature[]): object {
  return {
    title: 'Hookwarden settings',
    ...z.toJSONSchema(settingsSchema(features), { io: 'input', target: 'draft-7' }),
  };
}

/** Reads and checks the environment and the settings file. It needs no service. */
export function loadConfig(
  features: readonly ConfigurableFeature[],
  variables: Map<string, Variable> = readVariables(),
): Config {
  const workers = workersOf(features);
  const env = parseVariables(
    variables,
    workers.map(({ name }) => name),
    variablesOf(features),
  );
  const settingsFile =
    env.HOOKWARDEN_CONFIG ?? DEFAULT_FILES.find((file) => existsSync(file)) ?? null;
  const text = settingsFile === null ? '' : readTextFile(settingsFile);
  if (text === undefined) {
    throw new UsageError(
      `HOOKWARDEN_CONFIG names ${String(settingsFile)}, which does not exist. Correct it or unset it.`,
    );
  }
  const schema = settingsSchema(features).superRefine(
    (settings, context) => {
      for (const worker of workers) {
        const problem = worker.checkSettings?.(settingsOf({ settings }, worker), env);
        if (problem)
          context.addIssue({
            code: 'custom',
            path: ['workers', worker.name, problem.key],
            message: problem.message,
          });
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
  const settings = parseYamlFile(text, settingsFile ?? 'defaults', schema);
  if (settings.temporal.fewerActions) slowRepairLoops(settings, workers, text);
  for (const feature of features)
    Object.assign(settings, feature.resolveSettings?.(settings, variables));
  const names = features.flatMap((feature) => feature.secretNames?.(settings) ?? []);
  const named = [...variables].filter(([name]) => names.includes(name));
  const secrets = new Map(named.map(([name, { value }]) => [name, value]));
  return { features, env, settings, settingsFile, secrets };
}

/** A loop with a window is left alone, since it does its work while that is open. */
function slowRepairLoops(settings: Settings, workers: Configurable[], text: string): void {
  for (const worker of workers) {
    const own = settingsOf({ settings }, worker);
    if (
      'repairs' in worker &&
      !('window' in worker) &&
      !hasKey(text, ['workers', worker.name, 'sleepBetweenCycles'])
    )
      own.sleepBetweenCycles = Math.max(own.sleepBetweenCycles, FEWER_ACTIONS.repairSleepMs);
  }
}

export function settingsOf<Own extends LoopSettings>(
  { settings }: Pick<Config, 'settings'>,
  worker: Configurable<Own>,
): Own {
  return settings.workers[worker.name] as Own;
}

/** What only a worker process uses. It is checked at the start, and not at the first use. */
export function checkWorkerSecrets(config: Config): void {
  gitHubCredentials(config.env);
  for (const feature of config.features) feature.checkSecrets?.(config);
}
