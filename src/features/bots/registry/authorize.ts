import type { FastifyRequest } from 'fastify';
import type { HealthParts } from '../../../core/feature.js';
import { findRepositoryIds } from '../../../core/state/tables/filters.js';
import { bearerOf } from '../../../platform/http/admin-token.js';
import { Problem } from '../../../platform/http/problem.js';
import { githubId } from '../../../platform/http/schemas.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { findCalls } from '../calls/store/calls.js';
import { CLAIM_PATH } from '../queue/claim-route.js';
import { BATCH_PATH } from '../queue/routes.js';
import { TOKEN_PREFIX } from './bots.js';
import { findBotByToken, mayRead } from './store/bots.js';

const QUEUE_ROUTES = [
  'GET /bots/:name',
  'POST /bots/:name/register',
  'POST /bots/:name/claim',
  'GET /bots/:name/calls',
  'GET /bots/:name/call-records',
];

/** The lists of GitHub's state, with their tables. */
const STATE_TABLES = new Map([
  ['pull-requests', 'github_pull_requests'],
  ['check-runs', 'github_check_runs'],
  ['commit-statuses', 'github_commit_statuses'],
  ['reviews', 'github_reviews'],
  ['issues', 'github_issues'],
  ['workflow-runs', 'github_workflow_runs'],
  ['jobs', 'runner_jobs'],
]);

/** The repositories that a request for one item, or for a list, is about. A name may have had several. */
async function repositoriesAsked(
  sql: Sql,
  table: string,
  { params, query }: FastifyRequest,
): Promise<string[]> {
  const { id } = params as { id?: string };
  const asked = id ?? (query as { repository?: unknown }).repository;
  if (typeof asked !== 'string') return [];
  if (!githubId.safeParse(asked).success)
    return id === undefined ? findRepositoryIds(sql, asked) : [];
  if (id === undefined) return [asked];
  const rows = await sql.query<{ id: string }>(
    `SELECT repository_id AS id FROM ${table} WHERE id = $1`,
    [id],
  );
  return rows.map((row) => row.id);
}

/** A bot's token opens its own queue and calls, and lets it read the state of its repositories. */
export async function authorizeBot(request: FastifyRequest, { db }: HealthParts): Promise<boolean> {
  const token = bearerOf(request);
  const bot = token?.startsWith(TOKEN_PREFIX) && (await findBotByToken(db, token));
  if (!bot) return false;
  const path = (request.routeOptions.url ?? '').replace(/^\/api\/v1/, '');
  const route = `${request.method} ${path}`;
  const isQueue =
    QUEUE_ROUTES.includes(route) ||
    [CLAIM_PATH, BATCH_PATH].some((prefix) => route.startsWith(`POST ${prefix}/`));
  if (isQueue && (request.params as { name: string }).name === bot.name) return true;

  if (route === 'GET /bot-calls/:id') {
    const id = githubId.safeParse((request.params as { id: string }).id).data;
    if (id !== undefined && (await findCalls(db, [id]))[0]?.bot === bot.name) return true;
  }
  const table = STATE_TABLES.get(/^GET \/([a-z-]+)(\/:id)?$/.exec(route)?.[1] ?? '');
  if (table === undefined)
    throw new Problem(
      403,
      `The token is that of the bot ${bot.name}. It works only for that bot's queue and calls, and its repositories' state.`,
    );
  if (bot.allowedRepositories === null) return true;
  const ids = await repositoriesAsked(db, table, request);
  const allowed = await Promise.all(ids.map((id) => mayRead(db, bot.name, id)));
  const { repository } = request.query as { repository?: unknown };
  // A name in its scope that no repository has had yet gives an empty list.
  const isUnseen =
    !path.includes(':') && bot.allowedRepositories.includes(String(repository).toLowerCase());
  if (ids.length > 0 ? allowed.every(Boolean) : isUnseen) return true;
  throw new Problem(
    403,
    `${bot.name} may read only ${bot.allowedRepositories.join(', ')}. In a list, name one as \`repository\`, by its present name or its id.`,
  );
}
