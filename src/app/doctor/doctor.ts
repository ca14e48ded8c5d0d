import type { DoctorReport } from '../../contracts/doctor.js';
import type { Findings } from '../../core/doctor/rules/finding.js';
import { STEP_MS } from '../../core/doctor/time-limits.js';
import { featuresOf } from '../../core/feature.js';
import type { Logger } from '../../platform/log.js';
import { openDatabase } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';
import { checkGitHub, checkGitHubClock, tryCredentials } from './github.js';
import { readNeeds } from './needs.js';
import { checkBrokers, checkPostgres, checkSecret, checkTemporal } from './services.js';

/** Makes every check side by side, on connections of its own. It only reads. */
export async function runDoctor(config: Config, log: Logger): Promise<DoctorReport> {
  const { env } = config;
  const limits = { connections: 2, connectTimeoutMs: STEP_MS, queryTimeoutMs: STEP_MS };
  const db =
    env.DATABASE_URL === undefined ? undefined : openDatabase(env.DATABASE_URL, log, limits);
  const credentials = tryCredentials(config);
  const parts = {
    config,
    db,
    login: credentials.then((login) => ('github' in login ? login : undefined)),
    needs: readNeeds(config, db),
  };
  try {
    const groups: Findings[] = await Promise.all([
      checkPostgres(db),
      checkBrokers(env),
      checkTemporal(env),
      Promise.resolve(checkSecret(env)),
      credentials.then((login) => checkGitHub(parts, login)),
      ...featuresOf(config).flatMap((feature) => feature.doctor?.(parts) ?? []),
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
