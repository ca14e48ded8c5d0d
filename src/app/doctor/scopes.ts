import { scopeOf } from '../../core/outbox/rules/destination.js';
import { findTakenNames } from '../../core/scopes/store.js';
import { holderOf, type Bot } from '../../features/bots/named/store/bots.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';
import { warning, type Findings } from './rules/check.js';

/** A name stays with the repository that it was bound to, which surprises whoever has made a new one under it. */
export async function checkScopes(sql: Sql, { settings }: Config): Promise<Findings> {
  const bots = await sql.query<Pick<Bot, 'name'> & { names: string[] }>(
    'SELECT name, allowed_repositories || repositories AS names FROM bots ORDER BY name',
  );
  const scopes = [
    ...bots.map(({ name, names }) => ({
      holder: holderOf(name),
      names,
      fix: `bots update ${name}\` with each \`--repository\` that it is to have, or \`--all-repositories`,
    })),
    ...settings.destinations.flatMap((destination) => {
      const scope = scopeOf(destination);
      return scope ? { ...scope, fix: `destinations rebind ${destination.name}` } : [];
    }),
  ];
  const findings: Findings = {};
  for (const { holder, names, fix } of scopes) {
    const taken = await findTakenNames(sql, holder, names);
    if (taken.length > 0)
      findings[`scope of ${holder}`] = warning(
        `Another repository now has the name ${taken.join(', ')}, and is not in this scope.`,
        `If it is meant to be, run \`hookwarden ${fix}\`.`,
      );
  }
  return findings;
}
