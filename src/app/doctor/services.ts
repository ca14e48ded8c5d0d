import {
  failed,
  ok,
  skipped,
  warning,
  type Finding,
  type Findings,
} from '../../core/doctor/rules/finding.js';
import { STEP_MS, tryStep } from '../../core/doctor/time-limits.js';
import { SECOND } from '../../platform/duration.js';
import { classifyError, describeError, isOutage } from '../../platform/errors.js';
import type { Database } from '../../platform/postgres/database.js';
import { pendingMigrations } from '../../platform/postgres/migrate.js';
import { readServerFacts } from '../../platform/postgres/server-facts.js';
import { brokerName, tryLogin } from '../../platform/rabbitmq/connection.js';
import type { Environment } from '../../platform/settings/variables.js';
import {
  checkNamespace,
  openTemporal,
  readTemporalVersion,
  type Temporal,
} from '../../platform/temporal/connection.js';
import { temporalOptions } from '../../platform/temporal/options.js';
import { counted } from '../../platform/text/counted.js';
import type { ServiceName } from '../../runtime/health/report.js';
import { readSupervisor } from '../../runtime/supervision/client.js';
import { judgeClock } from './rules/clock.js';
import { unsupportedVersion } from './rules/service-versions.js';

const unset = (variable: string) =>
  failed(
    `${variable} is not set.`,
    `Set ${variable}, or run \`hookwarden up\` in this folder, which provides one.`,
  );

function unusable(error: unknown, variable: string, refusalFix: string): Finding {
  const { errorClass, message } = classifyError(error);
  const outageFix = `Start it, or correct the host and port in ${variable}. \`hookwarden up\` starts a local one.`;
  return failed(message.replace(/\.?$/, '.'), isOutage(errorClass) ? outageFix : refusalFix);
}

function answering(service: ServiceName, version: string, detail: string): Finding {
  const old = unsupportedVersion(service, version);
  return old ? warning(`${old.problem} ${detail}`, old.fix) : ok(detail);
}

export async function checkPostgres(db: Database | undefined): Promise<Findings> {
  const needsPostgres = skipped('It needs PostgreSQL.');
  const checks = (server: Finding, schema = needsPostgres, clock = needsPostgres) => ({
    PostgreSQL: server,
    schema,
    'clock: PostgreSQL': clock,
  });
  if (!db) return checks(unset('DATABASE_URL'));
  const askedAtMs = Date.now();
  const facts = await tryStep('PostgreSQL', () => readServerFacts(db));
  if ('error' in facts)
    return checks(
      unusable(
        facts.error,
        'DATABASE_URL',
        'Check the user, the password and the database in DATABASE_URL.',
      ),
    );
  const { version, database, readOnly, now } = facts.value;
  const reading = { askedAtMs, answeredAtMs: Date.now(), theirsMs: now.getTime(), precisionMs: 1 };
  const server = readOnly
    ? failed(
        `The database ${database} is read-only.`,
        'Point DATABASE_URL at the primary, as a user who may write.',
      )
    : answering('postgres', version, `Version ${version} answers, with the database ${database}.`);
  return checks(server, await checkSchema(db), judgeClock('PostgreSQL', reading));
}

async function checkSchema(db: Database): Promise<Finding> {
  const pending = await tryStep('PostgreSQL', () => pendingMigrations(db));
  if ('error' in pending) {
    const { errorClass, message } = classifyError(pending.error);
    if (isOutage(errorClass)) return skipped(`${message}.`);
    const fix =
      errorClass === 'permanent'
        ? 'Run the version that migrated this database, or a later one.'
        : "Give DATABASE_URL the user who owns Hookwarden's tables.";
    return failed(message, fix);
  }
  return pending.value.length === 0
    ? ok('It is up to date.')
    : failed(
        `The database lacks ${counted(pending.value.length, 'migration')}.`,
        'Run `hookwarden migrate`.',
      );
}

export async function checkBrokers({ AMQP_URL: urls }: Environment): Promise<Findings> {
  if (!urls) return { RabbitMQ: unset('AMQP_URL') };
  const check = (url: string) =>
    tryLogin(url, STEP_MS).then(
      (version) =>
        answering('rabbitmq', version, `Version ${version} answers at ${brokerName(url)}.`),
      (error: unknown) =>
        unusable(error, 'AMQP_URL', 'Check the user, the password and the vhost in AMQP_URL.'),
    );
  const nameAt = (index: number) => (urls.length === 1 ? 'RabbitMQ' : `RabbitMQ ${index + 1}`);
  const findings = await Promise.all(urls.map(check));
  return Object.fromEntries(findings.map((finding, index) => [nameAt(index), finding]));
}

export async function checkTemporal(env: Environment): Promise<Findings> {
  const checks = (server: Finding, worker = skipped('It needs Temporal.')) => ({
    Temporal: server,
    'worker process': worker,
  });
  if (env.TEMPORAL_ADDRESS === undefined) return checks(unset('TEMPORAL_ADDRESS'));
  let temporal: Temporal | undefined;
  try {
    temporal = openTemporal(temporalOptions(env));
    const [, version] = await Promise.all([
      checkNamespace(temporal, STEP_MS - SECOND),
      // A key that is good for one namespace may not be allowed to ask.
      readTemporalVersion(temporal, STEP_MS - SECOND).catch(() => ''),
    ]);
    const server = answering(
      'temporal',
      version,
      `${version ? `Version ${version}` : 'It'} answers at ${env.TEMPORAL_ADDRESS}, with the namespace ${env.TEMPORAL_NAMESPACE}.`,
    );
    return checks(server, await checkWorker(temporal));
  } catch (error) {
    return checks(
      unusable(
        error,
        'TEMPORAL_ADDRESS',
        'Check TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TLS variables.',
      ),
    );
  } finally {
    temporal?.close().catch(() => undefined);
  }
}

async function checkWorker(temporal: Temporal): Promise<Finding> {
  // This limit is longer than the query's own, whose timeout shows that no worker answers.
  const reply = await tryStep('Temporal', () => readSupervisor(temporal), STEP_MS + SECOND);
  if ('error' in reply) return skipped(`${describeError(reply.error)}.`);
  const { state, detail, loops } = reply.value;
  switch (state) {
    case 'running':
      return ok(`One answers, and has started ${counted(loops.length, 'loop')}.`);
    case 'preflight':
      return warning(
        `One answers, but has started no loop yet. ${detail}`,
        'Fix the other failures here, and it continues by itself.',
      );
    case 'failed':
    case 'halted':
      return failed(
        `The loops are stopped. ${detail}`,
        'Fix that, and restart the worker process.',
      );
    default:
      return failed(
        'No worker process answers.',
        'Start one with `hookwarden up`, `serve` or `worker`, under the same TEMPORAL_NAMESPACE and TEMPORAL_TASK_QUEUE.',
      );
  }
}

export function checkSecret({ GITHUB_WEBHOOK_SECRET: secret }: Environment): Findings {
  return {
    'webhook secret':
      secret === undefined ? unset('GITHUB_WEBHOOK_SECRET') : ok('GITHUB_WEBHOOK_SECRET is set.'),
  };
}
