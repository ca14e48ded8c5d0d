import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { UsageError } from '../errors.js';
import { CHECK_UUID, HOSTED_PING_URL } from '../healthchecks/checks.js';
import { parseProxyUrl, type ProxyVariables } from '../http/proxy-rules.js';
import { suggest } from '../text/suggest.js';
import type { Variable } from './dotenv.js';
import { HTTP_URL_RULE, isHttpUrl } from './http-url.js';

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
const PING_PREFIX = 'HEALTHCHECKSIO_';

const isUrl = (text: string, scheme: RegExp) => scheme.test(text) && URL.canParse(text);
const text = z.string().optional();
export const httpUrl = z
  .string()
  .trim()
  .refine((url) => isHttpUrl(url), { error: HTTP_URL_RULE, abort: true });
// A path is printed, and quoted by the error of a file that cannot be read.
const keyPath = z
  .string()
  .refine(
    (path) => !/-----BEGIN|^\s*LS0tLS1CRUdJT/.test(path),
    'holds a key in PEM or base64. It must be the path of the key file',
  )
  .optional();
const headerValue = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]+$/, 'must be printable ASCII, since it travels in a header');
const port = z
  .string()
  .trim()
  .refine((value) => /^\d+$/.test(value) && Number(value) < 65536, 'must be a port, 0 to 65535')
  .transform(Number);

const schema = z.object({
  DATABASE_URL: z
    .string()
    .trim()
    // A URL with a user and a Unix socket has no host, which `URL` would refuse.
    .refine(
      (url) => isUrl(url.replace('@/', '@localhost/'), /^postgres(ql)?:\/\//),
      'must look like postgres://user:password@host:5432/database, with odd characters percent-encoded',
    )
    .optional(),
  AMQP_URL: z
    .string()
    .transform((list) => [...new Set(list.split(/[\s,]+(?=amqps?:\/\/|$)/).filter(Boolean))])
    .refine(
      (urls) => urls.length > 0 && urls.every((url) => isUrl(url, /^amqps?:\/\/[^/]/)),
      'must look like amqp://user:password@host:5672/vhost, with commas between several brokers',
    )
    .optional(),
  TEMPORAL_ADDRESS: z
    .string()
    .trim()
    .regex(/^([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i, 'must be host:port, such as localhost:7233')
    .optional(),
  TEMPORAL_NAMESPACE: z.string().trim().default('default'),
  TEMPORAL_TASK_QUEUE: z.string().trim().default('hookwarden'),
  TEMPORAL_UI_URL: httpUrl.optional(),
  TEMPORAL_API_KEY: text,
  TEMPORAL_TLS: z.stringbool({ error: 'must be true or false' }).optional(),
  TEMPORAL_TLS_SERVER_NAME: text,
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: text,
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: text,
  TEMPORAL_TLS_CLIENT_CERT_PATH: text,
  TEMPORAL_TLS_CLIENT_CERT_DATA: text,
  TEMPORAL_TLS_CLIENT_KEY_PATH: keyPath,
  TEMPORAL_TLS_CLIENT_KEY_DATA: text,
  GITHUB_WEBHOOK_SECRET: text,
  GITHUB_WEBHOOK_SECRET_PREVIOUS: text,
  GITHUB_TOKEN: headerValue.optional(),
  GITHUB_APP_ID: z
    .string()
    .trim()
    .regex(/^[\w.]+$/, "must be the App's id or its client id")
    .optional(),
  GITHUB_APP_PRIVATE_KEY: text,
  GITHUB_APP_PRIVATE_KEY_PATH: keyPath,
  GITHUB_API_URL: httpUrl
    .overwrite((url) => url.replace(/\/+$/, ''))
    .default('https://api.github.com'),
  HOST: z.string().trim().optional(),
  PORT: port.default(3000),
  ADMIN_HOST: z.string().trim().default('127.0.0.1'),
  ADMIN_PORT: port.default(3001),
  ADMIN_TOKEN: headerValue.optional(),
  HOOKWARDEN_BOT_TOKEN: headerValue.optional(),
  HEALTHCHECKSIO_API_KEY: headerValue.optional(),
  HEALTHCHECKSIO_API_URL: httpUrl
    .refine(
      (url) => isHttpUrl(url, { login: false, query: false }),
      'must have no user, password or query',
    )
    .overwrite((url) => url.replace(/(\/api(\/v\d+(\/checks)?)?)?\/*$/, ''))
    .default('https://healthchecks.io'),
  HOOKWARDEN_CONFIG: text,
  HOOKWARDEN_USE_PROXY: z.stringbool({ error: 'must be true or false' }).optional(),
  LOG_LEVEL: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(', ')}`))
    .default('info'),
});

/** Each feature adds the types of its own variables, with `declare module`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface FeatureVariables {}

/** By name. `mask` is for one that may hold a secret although its name does not say so. */
export type VariableRules = Record<string, { schema: z.ZodType; mask?: (value: string) => string }>;

export type Environment = z.infer<typeof schema> &
  FeatureVariables & {
    /** Each worker's HealthChecks ping URL, by worker name. */
    pingUrls: Record<string, string>;
    proxy?: ProxyVariables;
  };

export const pingVariable = (worker: string) =>
  PING_PREFIX + worker.toUpperCase().replaceAll('-', '_');

/** From a check's UUID or its ping URL. Undefined for anything else. */
export function parsePingUrl(text: string): string | undefined {
  return CHECK_UUID.test(text)
    ? HOSTED_PING_URL + text.toLowerCase()
    : httpUrl.safeParse(text).data;
}

/** Checks every variable that we know. Messages never quote a value, which may be a secret. */
export function parseVariables(
  variables: Map<string, Variable>,
  workers: string[],
  more: VariableRules = {},
): Environment {
  const problem = (name: string, message: string) =>
    `${variables.get(name)?.origin ?? 'environment'}: ${name} ${message}`;
  const known = [...Object.keys(schema.shape), ...Object.keys(more), ...workers.map(pingVariable)];
  const problems = misspelledNames(variables, known).map((name) =>
    problem(name, `is not a known variable. ${suggest(name, known)}`),
  );

  const shape = Object.entries(more).map(([name, rule]) => [name, rule.schema]);
  const parsed = (
    schema.extend(Object.fromEntries(shape) as z.ZodRawShape) as unknown as typeof schema
  ).safeParse(Object.fromEntries([...variables].map(([name, { value }]) => [name, value])));
  for (const { path, message } of parsed.error?.issues ?? []) {
    problems.push(problem(String(path[0]), `${message}.`));
  }

  const pingUrls: Record<string, string> = {};
  for (const worker of workers) {
    const value = variables.get(pingVariable(worker))?.value.trim();
    if (value === undefined) continue;
    const url = parsePingUrl(value);
    if (url !== undefined) pingUrls[worker] = url;
    else problems.push(problem(pingVariable(worker), "must be a check's UUID or its ping URL."));
  }

  const either = (name: string) =>
    (variables.get(name) ?? variables.get(name.toUpperCase()))?.value.trim();
  const [https, http] = ['https_proxy', 'http_proxy'].map((name) => {
    const text = either(name);
    const url = text && parseProxyUrl(text);
    if (text && !url && parsed.data?.HOOKWARDEN_USE_PROXY)
      problems.push(problem(name, 'must be an HTTP proxy, such as http://proxy.example.com:3128.'));
    return url;
  });
  if (parsed.data?.HOOKWARDEN_USE_PROXY && !either('https_proxy') && !either('http_proxy'))
    problems.push(problem('HOOKWARDEN_USE_PROXY', 'needs https_proxy. Set that, or remove this.'));

  if (!parsed.success || problems.length > 0) throw new UsageError(problems.join('\n'));
  return { ...parsed.data, pingUrls, proxy: { https, http, noProxy: either('no_proxy') ?? '' } };
}

/**
 * A `.env` file may hold other programs' variables too. So a name is refused only if it is a typo
 * away from one of ours that is not set, or claims a check for no known worker.
 */
function misspelledNames(variables: Map<string, Variable>, known: string[]): string[] {
  const typed = (name: string) => variables.get(name)?.origin.startsWith('.env:') ?? false;
  const unset = known.filter(
    (name) => !typed(name) && variables.get(name)?.origin !== 'environment',
  );
  return [...variables.keys()].filter(
    (name) =>
      typed(name) &&
      !known.includes(name) &&
      (name.startsWith(PING_PREFIX) ||
        unset.some((ours) => distance(name.toUpperCase(), ours) <= (ours.length < 8 ? 0 : 2))),
  );
}

const HINTS = {
  DATABASE_URL: 'postgres://user:password@host:5432/database',
  AMQP_URL: 'amqp://user:password@host:5672',
  TEMPORAL_ADDRESS: 'host:7233',
  GITHUB_WEBHOOK_SECRET: 'the secret that you gave GitHub',
} as const;

type Needed = keyof typeof HINTS;
export type EnvironmentWith<Name extends Needed> = Environment & {
  [Key in Name]: NonNullable<Environment[Key]>;
};

/** Each command asks for the variables that it cannot do without. */
export function requireVariables<Name extends Needed>(
  env: Environment,
  ...names: Name[]
): EnvironmentWith<Name> {
  const missing = names.filter((name) => env[name] === undefined);
  if (missing.length === 0) return env as EnvironmentWith<Name>;
  const lines = missing.map((name) => `${name} is not set. Set it to ${HINTS[name]}.`);
  throw new UsageError(
    [...lines, 'Or run `hookwarden up` in this folder, which provides a local one.'].join('\n'),
  );
}

/** The server needs all that any command does. */
export function requireServerVariables(env: Environment) {
  return requireVariables(env, ...(Object.keys(HINTS) as Needed[]));
}

/** For printing. A ping URL is a secret too: whoever has it can turn the check green. */
export function maskEnvironment(
  { pingUrls, proxy, ...env }: Environment,
  more: VariableRules,
): Record<string, unknown> {
  const mask = (name: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => mask(name, item));
    if (/SECRET|TOKEN|_KEY$|_DATA$/.test(name)) return '***';
    if (typeof value === 'string' && more[name]?.mask) return more[name].mask(value);
    if (typeof value !== 'string' || !name.endsWith('_URL')) return value;
    return value.replace(/(\/\/[^:/]*:).*@/, '$1***@').replace(/(password=)[^&]*/gi, '$1***');
  };
  return Object.fromEntries([
    ...Object.entries(env).map(([name, value]) => [name, mask(name, value)] as const),
    ...Object.entries({ https_proxy: proxy?.https, http_proxy: proxy?.http }).flatMap(
      ([name, url]) =>
        url && env.HOOKWARDEN_USE_PROXY ? [[name, new URL(url).origin] as const] : [],
    ),
    ...Object.keys(pingUrls).map((worker) => [pingVariable(worker), '***'] as const),
  ]);
}
