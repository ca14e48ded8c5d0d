import type { BotEvent } from '../../../contracts/bots.js';
import { botRepository, type Push, type StateOf } from '../../../contracts/subjects.js';
import { id, list, object, text } from '../../../core/state/snapshots/fields.js';
import { answeredRepository } from '../../../core/state/snapshots/repository.js';
import { upsertRepositories } from '../../../core/state/tables/repositories.js';
import { itemColumns } from '../../../platform/postgres/list.js';
import { eventOf } from '../queue/rules/wake.js';
import { defineKind } from './define-kind.js';

const kind = 'repository';

type Repository = StateOf<'repository'>['repository'];

export const repositoryKind = defineKind({
  name: kind,
  table: '(SELECT *, id AS repository_id FROM github_repositories)',
  isOpen: 'NOT s.deleted AND NOT s.archived',
  label: `''`,
  facts: 'NULL AS number',
  needs: { permissions: { contents: 'read' }, events: ['push', 'repository'] },
  isSwept: true,
  isResynced: false,

  wakesOf(delivery) {
    const { event, payload } = delivery;
    const repository = object(payload.repository);
    const idsOf = (items: unknown[]) => items.flatMap((item) => id(object(item).id) ?? []);
    if (event === 'installation' || event === 'installation_repositories')
      return [
        { kind, ids: idsOf([...list(payload.repositories), ...list(payload.repositories_added)]) },
      ];
    const isPush =
      event === 'push' && payload.ref === `refs/heads/${String(text(repository.default_branch))}`;
    if (!isPush && event !== kind) return [];
    const wake = { kind, ids: idsOf([repository]), ...eventOf(delivery) } as const;
    const push = {
      before: text(payload.before),
      after: text(payload.after),
      forced: payload.forced === true,
    };
    return [isPush ? { ...wake, event: Object.assign(wake.event, { push }) } : wake];
  },
  ofEvents: (events: (BotEvent & { push?: Omit<Push, 'guid' | 'sender'> })[]) => ({
    pushes: events.flatMap(({ guid, sender, push }) => (push ? { guid, sender, ...push } : [])),
  }),

  knownAt: 's.first_seen_at',
  columns: itemColumns(botRepository, { repo: 's.name', repository: 's.full_name' }),
  read: (repository: Repository) => ({
    state: { repository, pushes: [] as Push[] },
    decisive: [repository.repository, repository.private, repository.defaultBranch],
  }),

  async fetch({ rest, at }) {
    const snapshot = answeredRepository((await rest.repos.get(at)).data);
    return (sql) => upsertRepositories(sql, snapshot ? [snapshot] : []);
  },
});
