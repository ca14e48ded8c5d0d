import type { Explanation } from '../../contracts/why.js';
import type { Inquiry } from '../../core/feature.js';
import { isQueueInUse, pullRequestList } from '../../core/state/tables/pull-requests.js';
import type { Sql } from '../../platform/postgres/database.js';
import { withIdlePolicy } from './idle/store.js';
import { explainQueue, type PullRequestFacts } from './rules/why.js';

export async function addQueue(
  { db, config, context }: Inquiry,
  answer: Explanation,
): Promise<void> {
  const item =
    answer.kind === 'pull_request' &&
    answer.id !== null &&
    (await pullRequestList.find(db, answer.id));
  if (!item) return;
  const queueFacts = await findQueueFacts(db, item.id);
  if (queueFacts.forwardDueAt === null && !(await isQueueInUse(db, item.id))) return;
  const policy = {
    ...config.settings.workers['idle-pull-requests'],
    leaseMs: config.settings.claims.lease,
  };
  const idle =
    item.state === 'open' && item.processingState === 'PROCESSED'
      ? await withIdlePolicy(db, policy, (sql) => findIdlePlace(sql, item.id))
      : { place: null, due: 0 };
  const {
    state,
    why,
    next = [],
  } = explainQueue({ pullRequest: item, idle, ...queueFacts }, policy, context);
  answer.state += `, ${item.processingState}, ${state}`;
  answer.why.push(...why);
  answer.next.push(...next);
}

async function findQueueFacts(
  sql: Sql,
  id: string,
): Promise<Pick<PullRequestFacts, 'ahead' | 'forwardDueAt'>> {
  const [row] = await sql.query<Pick<PullRequestFacts, 'ahead' | 'forwardDueAt'>>(
    `SELECT (SELECT count(*)::int FROM github_pull_requests other
         WHERE other.processing_state <> 'PROCESSED'
           AND (other.updated_at, other.id) < (p.updated_at, p.id)) AS ahead,
       (SELECT max(next_attempt_at) FROM forwards
         WHERE pull_request_id = p.id AND state || '' = 'pending') AS "forwardDueAt"
     FROM github_pull_requests p WHERE id = $1`,
    [id],
  );
  return row ?? { ahead: 0, forwardDueAt: null };
}

/** Needs `withIdlePolicy`. The view gives its rows in retry order. */
async function findIdlePlace(sql: Sql, id: string): Promise<PullRequestFacts['idle']> {
  const [row] = await sql.query<PullRequestFacts['idle']>(
    `SELECT (min(place) FILTER (WHERE id = $1))::int AS place,
       (count(*) FILTER (WHERE idle_status = 'DUE'))::int AS due
     FROM (SELECT id, idle_status, row_number() OVER () AS place FROM github_pull_requests_idle_view) listed`,
    [id],
  );
  return row ?? { place: null, due: 0 };
}
