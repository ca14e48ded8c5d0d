import { failed, ok, type Findings } from '../../core/doctor/rules/finding.js';
import type { DoctorParts } from '../../core/feature.js';
import { checkScopes } from '../../core/scopes/doctor.js';
import { scopeOf } from './rules/destination.js';

export async function checkDestinations({
  config: { settings, secrets },
  db,
}: DoctorParts): Promise<Findings> {
  const scopes = settings.destinations.flatMap((destination) => {
    const scope = scopeOf(destination);
    return scope ? { ...scope, command: `destinations rebind ${destination.name}` } : [];
  });
  // A database that does not answer has a check of its own.
  const findings: Findings = (await (db && checkScopes(db, scopes))?.catch(() => undefined)) ?? {};
  for (const { name, secretEnv } of settings.destinations)
    findings[`secret of ${name}`] = secrets.has(secretEnv)
      ? ok(`${secretEnv} is set.`)
      : failed(`${secretEnv} is not set.`, "Set it to that bot's webhook secret.");
  return findings;
}
