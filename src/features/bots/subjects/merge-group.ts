import { botMergeGroup, type StateOf } from '../../../contracts/subjects.js';
import { fetchChecks } from '../../../core/repairs/fetch-pull-request.js';
import { storeChecks } from '../../../core/repairs/pull-request-sync.js';
import { mergeGroupId } from '../../../core/state/snapshots/merge-group.js';
import { itemColumns } from '../../../platform/postgres/list.js';
import { eventOf } from '../queue/rules/wake.js';
import { HEAD_CHECKS, IN_REPOSITORY } from './columns.js';
import { defineKind } from './define-kind.js';
import { commitOfCheck, standingChecks, type CommitChecks } from './rules/checks.js';

const kind = 'merge_group';

type MergeGroup = StateOf<'merge_group'>['mergeGroup'];

const OF_ITS_HEAD =
  'github_check_runs c WHERE c.head_sha = s.head_sha AND c.repository_id + 0 = s.repository_id';
// GitHub gives up on a group's checks long before, so one whose end we missed retires then.
const IS_OPEN = `s.state = 'open' AND s.updated_at > now() - interval '1 day'`;

export const mergeGroupKind = defineKind({
  name: kind,
  table: 'github_merge_groups',
  isOpen: IS_OPEN,
  label: `'@' || left(s.head_sha, 12)`,
  facts: 's.head_sha AS "headSha"',
  needs: {
    permissions: { merge_queues: 'read', checks: 'read', statuses: 'read' },
    events: ['merge_group', 'check_run', 'status'],
  },
  isSwept: false,
  isResynced: false,

  wakesOf(delivery) {
    const { event, payload } = delivery;
    const groupId =
      event === kind && payload.action === 'checks_requested' && mergeGroupId(payload);
    if (groupId) return [{ kind, ids: [groupId], ...eventOf(delivery) }];
    const sha = commitOfCheck(event, payload);
    const target = sha && {
      id: mergeGroupId({ repository: payload.repository, merge_group: { head_sha: sha } }),
    };
    return target ? [{ kind, target, ...eventOf(delivery) }] : [];
  },
  async find(sql, targets) {
    const ids = (targets as { id: string }[]).map(({ id }) => id);
    const open = await sql.query<{ id: string }>(
      `SELECT id FROM github_merge_groups s WHERE id = ANY($1) AND ${IS_OPEN}`,
      [ids],
    );
    return ids.map((id) => (open.some((row) => row.id === id) ? [id] : []));
  },

  knownAt: 's.first_seen_at',
  ownGap: () => `EXISTS (SELECT FROM ${OF_ITS_HEAD} AND c.conflict_at IS NOT NULL)`,
  columns: `${itemColumns(botMergeGroup, IN_REPOSITORY)}, (SELECT json_build_object(${HEAD_CHECKS}) FROM (SELECT s.head_sha, s.repository_id) p) AS commit`,
  read({ commit, ...mergeGroup }: MergeGroup & { commit: CommitChecks }) {
    const { checks } = standingChecks(commit);
    return {
      state: { mergeGroup, checks },
      decisive: checks.map(({ name, status, conclusion }) => [name, status, conclusion]),
      headSha: mergeGroup.headSha,
    };
  },

  async fetch({ rest, at }, subject) {
    const answer = await fetchChecks(rest, at, subject);
    return (sql, askedAt) => storeChecks(sql, subject, answer, askedAt);
  },
});
