import type { Findings } from '../../../core/doctor/rules/finding.js';
import { neededBy, usefulEvents, type Needs } from '../../../core/doctor/rules/needs.js';
import type { DoctorParts } from '../../../core/feature.js';
import { checkScopes } from '../../../core/scopes/doctor.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Config } from '../../../runtime/config.js';
import { readBots } from './store/bots.js';
import { holderOf } from './store/scope.js';

/** A database that does not answer has a check of its own. */
const botsIn = async (config: Config, db: Sql | undefined) =>
  (await (db && readBots(db, config.settings.bots))?.catch(() => undefined)) ?? [];

export async function botNeeds(config: Config, db?: Sql): Promise<Needs> {
  const bots = await botsIn(config, db);
  const by = 'waking named bots';
  return {
    permissions: [
      ...neededBy(bots[0] && `the bot ${bots[0].name}`, {
        checks: 'read',
        statuses: 'read',
        actions: 'read',
      }),
      ...bots.flatMap(({ name, permissions }) => neededBy(`the bot ${name}`, permissions)),
    ],
    events: [
      ...bots.flatMap(({ name, commands }) =>
        Object.keys(commands).length > 0
          ? { name: 'issue_comment', by: `the commands of ${name}` }
          : [],
      ),
      ...usefulEvents({ issue_comment: by, pull_request_review_comment: by, push: by }),
      ...bots.flatMap(({ name, permissions }) =>
        'members' in permissions ? usefulEvents({ membership: `the bot ${name}` }) : [],
      ),
    ],
  };
}

export async function checkBots({ db }: DoctorParts): Promise<Findings> {
  const check = async (sql: Sql) => {
    const bots = await sql.query<{ name: string; names: string[] }>(
      'SELECT name, allowed_repositories || repositories AS names FROM bots ORDER BY name',
    );
    const command = (name: string) => `bots update ${name} --repository …`;
    return checkScopes(
      sql,
      bots.map(({ name, names }) => ({ holder: holderOf(name), names, command: command(name) })),
    );
  };
  return (await (db && check(db))?.catch(() => undefined)) ?? {};
}
