import type { Sql } from '../../platform/postgres/database.js';
import { warning, type Findings } from '../doctor/rules/finding.js';
import { findTakenNames } from './store.js';

/** A name stays with the repository that it was bound to, which surprises whoever has made a new one under it. */
export async function checkScopes(
  sql: Sql,
  scopes: { holder: string; names: string[]; command: string }[],
): Promise<Findings> {
  const findings: Findings = {};
  for (const { holder, names, command } of scopes) {
    const taken = await findTakenNames(sql, holder, names);
    if (taken.length > 0)
      findings[`scope of ${holder}`] = warning(
        `Another repository now has the name ${taken.join(', ')}, and is not in this scope.`,
        `If it is meant to be, run \`hookwarden ${command}\`.`,
      );
  }
  return findings;
}
