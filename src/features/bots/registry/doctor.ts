import type { Findings } from '../../../core/doctor/rules/finding.js';
import { neededBy, usefulEvents, type Needs } from '../../../core/doctor/rules/needs.js';
import type { DoctorParts } from '../../../core/feature.js';
import { checkScopes } from '../../../core/scopes/doctor.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Config } from '../../../runtime/config.js';
import { KINDS } from '../subjects/kinds.js';
import { checkMergeQueues } from './merge-queues.js';
import { readBots } from './store/bots.js';
import { holderOf } from './store/scope.js';

/** A database that does not answer has a check of its own. */
const botsIn = async (config: Config, db: Sql | undefined) =>
  (await (db && readBots(db, config.settings.bots))?.catch(() => undefined)) ?? [];

export async function botNeeds(config: Config, db?: Sql): Promise<Needs> {
  const bots = await botsIn(config, db);
  const by = 'waking named bots';
  const kinds = bots.flatMap(({ name, on }) =>
    on.map((kind) => ({ by: `the bot ${name}`, ...KINDS[kind].needs })),
  );
  return {
    permissions: [
      ...kinds.flatMap(({ by, permissions }) => neededBy(by, permissions)),
      ...bots.flatMap(({ name, permissions }) => neededBy(`the bot ${name}`, permissions)),
    ],
    events: [
      ...kinds.flatMap(({ by, events }) => events.map((name) => ({ name, by }))),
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

export async function checkBots({ db, login }: DoctorParts): Promise<Findings> {
  const check = async (sql: Sql) => {
    const bots = await sql.query<{ name: string; names: string[] }>(
      'SELECT name, allowed_repositories || repositories AS names FROM bots ORDER BY name',
    );
    const command = (name: string) => `bots update ${name} --repository …`;
    const scopes = await checkScopes(
      sql,
      bots.map(({ name, names }) => ({ holder: holderOf(name), names, command: command(name) })),
    );
    return { ...scopes, ...(await checkMergeQueues(sql, (await login)?.github)) };
  };
  return (await (db && check(db))?.catch(() => undefined)) ?? {};
}
