import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Logger } from '../../platform/log.js';
import { openDatabase } from '../../platform/postgres/database.js';
import { readServerFacts } from '../../platform/postgres/server-facts.js';
import { tryLogin } from '../../platform/rabbitmq/connection.js';
import type { Environment } from '../../platform/settings/variables.js';
import { openTemporal, readTemporalVersion } from '../../platform/temporal/connection.js';
import { temporalOptions } from '../../platform/temporal/options.js';
import type { ServiceName } from '../../runtime/health/report.js';
import { unsupportedVersion } from './rules/service-versions.js';

const LOGIN_MS = 5 * SECOND;
const RETRY_MS = 10 * SECOND;

/** Logs a warning for each service that is too old, once it answers. Nothing waits for this. */
export function warnOfOldServices(env: Environment, log: Logger, signal: AbortSignal): void {
  async function check(service: ServiceName, readVersion: () => Promise<string>) {
    while (!signal.aborted) {
      // The code that needs the service reports why it does not answer.
      const version = await readVersion().catch(() => undefined);
      if (version !== undefined) {
        const old = unsupportedVersion(service, version);
        if (old) log.warn({ service, version }, `${old.problem} ${old.fix}`);
        return;
      }
      await pause(RETRY_MS, signal);
    }
  }

  const { DATABASE_URL: databaseUrl, AMQP_URL: brokerUrls = [] } = env;
  for (const url of brokerUrls) void check('rabbitmq', () => tryLogin(url, LOGIN_MS));
  if (databaseUrl !== undefined) {
    void check('postgres', async () => {
      const db = openDatabase(databaseUrl, log, { connections: 1 });
      return (await readServerFacts(db).finally(() => db.close())).version;
    });
  }
  void check('temporal', async () => {
    const temporal = openTemporal(temporalOptions(env));
    return readTemporalVersion(temporal).finally(() => temporal.close());
  });
}
