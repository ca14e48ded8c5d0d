import type { Explanation } from '../../contracts/why.js';
import { eventName } from '../../core/deliveries/rules/delivery.js';
import { numberedSubject } from '../../core/deliveries/rules/subject.js';
import type { Inquiry } from '../../core/feature.js';
import { nextStepByLoop } from '../../core/why/timing.js';
import type { Sql } from '../../platform/postgres/database.js';
import { judgeDestinations } from './destinations.js';
import { IS_PENDING, isAbout } from './store/due.js';

const SHOWN = 10;

interface Untaken {
  id: string;
  event: string;
  action: string | null;
  isSetAside: boolean;
  lastResult: string | null;
  nextAttemptAt: Date;
  total: number;
}

async function subjectOf(sql: Sql, { kind, id }: Explanation): Promise<string | undefined> {
  if (kind === 'run' || kind === 'job') return `workflow_${kind}:${id ?? ''}`;
  if (kind !== 'pull_request' && kind !== 'issue') return undefined;
  const [row] = await sql.query<{ repositoryId: string | null; number: number }>(
    `SELECT repository_id AS "repositoryId", number FROM github_${kind}s WHERE id = $1`,
    [id],
  );
  return row && numberedSubject(row.repositoryId, row.number);
}

function findUntaken(sql: Sql, name: string, subject: string): Promise<Untaken[]> {
  return sql.query(
    `SELECT id, event, action, f.state = 'set_aside' AS "isSetAside", last_result AS "lastResult",
       next_attempt_at AS "nextAttemptAt", count(*) OVER ()::int AS total
     FROM (SELECT * FROM forwards WHERE ${IS_PENDING} AND ${isAbout('$1', '$2')}
       UNION ALL SELECT * FROM forwards WHERE state = 'set_aside' AND destination = $1 AND subject = $2) AS f
     JOIN github_deliveries d ON d.id = delivery_id
     ORDER BY f.received_at, received_sequence LIMIT ${SHOWN}`,
    [name, subject],
  );
}

function describe({ id, isSetAside, lastResult, ...delivery }: Untaken): string {
  const result = lastResult === null ? 'not posted yet' : `it ${lastResult}`;
  return `${id} (${eventName(delivery)}; ${isSetAside ? 'set aside, ' : ''}${result})`;
}

async function addDestinationStates(inquiry: Inquiry, answer: Explanation): Promise<void> {
  const owed = await inquiry.db.query<{ destination: string }>(
    `SELECT destination FROM forwards WHERE delivery_id = $1 AND ${IS_PENDING}`,
    [answer.id],
  );
  if (owed.length === 0) return;
  for (const {
    stored: { name },
    verdict,
  } of await judgeDestinations(inquiry))
    if (verdict.detail !== null && owed.some(({ destination }) => destination === name))
      answer.why.push(`${name} is ${verdict.state}. ${verdict.detail}`);
}

/** Names the deliveries about a pull request, issue, run or job that each bot has not taken. */
export async function addUntakenForwards(inquiry: Inquiry, answer: Explanation): Promise<void> {
  if (answer.kind === 'delivery') return addDestinationStates(inquiry, answer);
  const subject = await subjectOf(inquiry.db, answer);
  if (subject === undefined) return;
  for (const { stored, verdict } of await judgeDestinations(inquiry)) {
    const { name, paused, stats } = stored;
    const untaken = await findUntaken(inquiry.db, name, subject);
    const total = untaken[0]?.total ?? 0;
    if (total === 0) continue;
    const more = total > SHOWN ? `, and ${total - SHOWN} more` : '';
    answer.why.push(
      `${name} has not taken ${total} of its deliveries: ${untaken.map(describe).join(', ')}${more}.`,
    );
    if (verdict.detail !== null) answer.why.push(`${name} is ${verdict.state}. ${verdict.detail}`);

    const next = untaken.find(({ isSetAside }) => !isSetAside);
    if (next) {
      const dueMs = Math.max(next.nextAttemptAt.getTime(), stats.throttledUntilMs ?? 0);
      const does = `posts delivery ${next.id} to ${name}`;
      const obstacle =
        paused && `${name} is paused. Run \`hookwarden destinations resume ${name}\``;
      answer.next.push(
        nextStepByLoop({ worker: 'forwarder', does, dueMs, obstacle }, inquiry.context),
      );
    }
    answer.commands.push({
      command: `hookwarden destinations retry ${name}`,
      does: `makes all that ${name} has not taken due now`,
    });
  }
}
