import { uniteNeeds, type Needs } from '../../core/doctor/rules/needs.js';
import { featuresOf } from '../../core/feature.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';

/** What `app create` asks for, and `doctor` looks for. */
export async function readNeeds(config: Config, db?: Sql): Promise<Required<Needs>> {
  const asked = featuresOf(config).map(
    async (feature) => (await feature.needs?.(config, db)) ?? {},
  );
  return uniteNeeds(await Promise.all(asked));
}
