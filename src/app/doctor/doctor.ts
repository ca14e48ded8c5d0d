import type { Logger } from '../../platform/log.js';
import { openDatabase } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';
import { checkGitHub, checkGitHubClock } from './github.js';
import type { DoctorReport, Findings } from './rules/check.js';
import { checkScopes } from './scopes.js';
import { checkBrokers, checkPostgres, checkSecrets, checkTemporal } from './services.js';
import { STEP_MS } from './time-limits.js';

/** Makes every check side by side, on connections of its own. It only reads. */
export async function runDoctor(config: Config, log: Logger): Promise<DoctorReport> {
  const { env } = config;
  const limits = { connections: 2, connectTimeoutMs: STEP_MS, queryTimeoutMs: STEP_MS };
  const db =
    env.DATABASE_URL === undefined ? undefined : openDatabase(env.DATABASE_URL, log, limits);
  try {
    const groups: Findings[] = await Promise.all([
      checkPostgres(db),
      checkBrokers(env),
      checkTemporal(env),
      Promise.resolve(checkSecrets(config)),
      checkGitHub(config, db),
      // A database that does not answer has a check of its own.
      db ? checkScopes(db, config).catch(() => ({})) : Promise.resolve({}),
      checkGitHubClock(env).then((finding) => ({ 'clock: GitHub': finding })),
    ]);
    const checks = groups
      .flatMap((group) => Object.entries(group))
      .map(([name, finding]) => ({ name, ...finding }));
    return { status: checks.some(({ status }) => status === 'failed') ? 'failed' : 'ok', checks };
  } finally {
    // Not awaited: a server that hangs would hold up the report.
    db?.close().catch(() => undefined);
  }
}
