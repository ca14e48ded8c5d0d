import { existsSync } from 'node:fs';
import { z } from 'zod';
import { resolveAlertUrl } from '../core/alerts/settings.js';
import { destinationSecret } from '../features/forwarding/destination-settings.js';
import { UsageError } from '../platform/errors.js';
import { gitHubCredentials } from '../platform/github/options.js';
import type { Variable } from '../platform/settings/dotenv.js';
import { readVariables } from '../platform/settings/environment.js';
import { section } from '../platform/settings/fields.js';
import { readTextFile } from '../platform/settings/text-file.js';
import { parseVariables, type Environment } from '../platform/settings/variables.js';
import { parseYamlFile } from '../platform/settings/yaml-file.js';
import { sharedSettings, type SharedSettings } from './settings.js';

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

export type Settings = SharedSettings & { workers: Record<string, LoopSettings> };

export interface Config {
  env: Environment;
  settings: Settings;
  /** The file that the settings came from, or null if all are defaults. */
  settingsFile: string | null;
  /** The variables that the destinations' `secretEnv` name, as far as they are set. */
  secrets: ReadonlyMap<string, string>;
}

const DEFAULT_FILES = ['hookwarden.yaml', 'hookwarden.yml'];

export function settingsSchema(workers: readonly Configurable[]): z.ZodType<Settings> {
  const byName = workers.map(({ name, settings }) => [name, settings] as const);
  return sharedSettings.extend({ workers: section(Object.fromEntries(byName)) });
}

/** The JSON Schema that editors use to check and complete `hookwarden.yaml`. */
export function settingsJsonSchema(workers: readonly Configurable[]): object {
  return {
    title: 'Hookwarden settings',
    ...z.toJSONSchema(settingsSchema(workers), { io: 'input', target: 'draft-7' }),
  };
}

/** Reads and checks the environment and the settings file. It needs no service. */
export function loadConfig(
  workers: readonly Configurable[],
  variables: Map<string, Variable> = readVariables(),
): Config {
  const env = parseVariables(
    variables,
    workers.map(({ name }) => name),
  );
  const settingsFile =
    env.HOOKWARDEN_CONFIG ?? DEFAULT_FILES.find((file) => existsSync(file)) ?? null;
  const text = settingsFile === null ? '' : readTextFile(settingsFile);
  if (text === undefined) {
    throw new UsageError(
      `HOOKWARDEN_CONFIG names ${String(settingsFile)}, which does not exist. Correct it or unset it.`,
    );
  }
  const schema = settingsSchema(workers).superRefine(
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
  const alerts = resolveAlertUrl(settings.alerts, variables);
  const named = [...variables].filter(([name]) =>
    settings.destinations.some(({ secretEnv }) => secretEnv === name),
  );
  const secrets = new Map(named.map(([name, { value }]) => [name, value]));
  return { env, settings: { ...settings, alerts }, settingsFile, secrets };
}

/** A worker's own settings, with its own type. */
export function settingsOf<Own extends LoopSettings>(
  { settings }: Pick<Config, 'settings'>,
  worker: Configurable<Own>,
): Own {
  return settings.workers[worker.name] as Own;
}

/** The repositories whose issue changes go to the outbox. With no model to take them, none do. */
export function outboxRepositories({ env, settings }: Config): string[] {
  return env.OLLAMA_URL === undefined ? [] : settings.repositories;
}

/** What only a worker process uses. It is checked at the start, and not at the first use. */
export function checkWorkerSecrets({ env, settings, secrets }: Config): void {
  gitHubCredentials(env);
  for (const destination of settings.destinations) destinationSecret(destination, secrets);
}
