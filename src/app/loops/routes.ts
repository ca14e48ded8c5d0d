import pMap from 'p-map';
import { z } from 'zod';
import { runItem } from '../../contracts/worker-runs.js';
import type { AdminParts } from '../../core/feature.js';
import { describeError } from '../../platform/errors.js';
import type { Api } from '../../platform/http/api.js';
import { Problem } from '../../platform/http/problem.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import { refuseCursor } from '../../platform/postgres/page.js';
import { readLoop, type LoopTarget } from '../../runtime/loops/client.js';
import { loopId, type LoopSignal } from '../../runtime/loops/contract.js';
import { steerLoop } from '../../runtime/loops/steering.js';
import { isPlanned, repositoriesOf } from '../../runtime/plan.js';
import { startRun } from '../../runtime/runs/one-off.js';
import { lastFinishedRun, listRuns, runList } from '../../runtime/runs/store.js';
import { listVerdicts } from '../../runtime/runs/verdicts.js';
import { findLoop, findWorker, workers } from '../workers.js';

const workerItem = z.object({
  name: z.string(),
  repository: z.string().nullable(),
  summary: z.string(),
  enabled: z.boolean(),
  workflowId: z.string(),
  state: z.string().describe('As in `hookwarden status`, or `unknown` while Temporal is down'),
  detail: z.string(),
  paused: z.boolean(),
  nextRunAt: z.string().nullable(),
  lastRun: runItem.nullable(),
});

const params = z.object({ name: z.string() });
const querystring = z.strictObject({
  repository: z.string().optional().describe('Picks one loop of a per-repository worker'),
});
const SIGNALS: Record<string, LoopSignal | 'start'> = {
  start: 'start',
  trigger: 'runNow',
  pause: 'pause',
  resume: 'resume',
  stop: 'stop',
};

const loopOf = (name: string, repository: string | undefined) =>
  findLoop(known(name).name, repository);

function known(name: string) {
  try {
    return findWorker(name);
  } catch (error) {
    throw new Problem(404, describeError(error));
  }
}

export function workersRoutes(api: Api, { config, db, temporal }: AdminParts): void {
  /** Reports what it can while Temporal or PostgreSQL is down, since that is when people need it. */
  async function describeLoop(target: LoopTarget) {
    const worker = findWorker(target.worker);
    const [loop, lastRun = null] = await Promise.all([
      readLoop(temporal, target).catch((error: unknown) => ({
        state: 'unknown',
        detail: describeError(error),
        paused: false,
        nextRunAt: null,
      })),
      lastFinishedRun(db, target).catch(() => undefined),
    ]);
    const { name, summary } = worker;
    const workflowId = loopId(name, target.repository);
    const enabled = isPlanned(worker, config);
    return { ...loop, ...target, name, summary, enabled, workflowId, lastRun };
  }

  api.get(
    '/workers',
    {
      schema: {
        summary:
          'List the loops, each with its last run: the global ones, then those of each repository',
        querystring: listQuery({}),
        response: { 200: pageOf(workerItem) },
      },
    },
    async ({ query: { limit, cursor } }) => {
      const all = workers.flatMap((worker) =>
        repositoriesOf(worker, config).map((repository) => ({ worker: worker.name, repository })),
      );
      const loops = all.toSorted(
        (a, b) => Number(a.repository !== null) - Number(b.repository !== null),
      );
      const ids = loops.map(({ worker, repository }) => loopId(worker, repository));
      const start = cursor === undefined ? 0 : ids.indexOf(cursor);
      if (start === -1) refuseCursor();
      const items = await pMap(loops.slice(start, start + limit), describeLoop, {
        concurrency: 50,
      });
      return { items, nextCursor: ids[start + limit] ?? null };
    },
  );

  api.get(
    '/workers/:name',
    { schema: { summary: 'Get one loop', params, querystring, response: { 200: workerItem } } },
    ({ params, query }) => describeLoop(loopOf(params.name, query.repository)),
  );

  api.get(
    '/workers/:name/runs',
    {
      schema: {
        summary: "List a worker's runs, newest first",
        params,
        querystring: listQuery(runList.filters.shape),
        response: { 200: pageOf(runItem) },
      },
    },
    (request) => listRuns(db, known(request.params.name).name, request.query),
  );

  api.get(
    '/workers/:name/runs/:runId/verdicts',
    {
      schema: {
        summary: 'List all that a dry run would have done',
        params: params.extend({ runId: z.uuid() }),
        response: {
          200: pageOf(
            z.object({ subject: z.string(), verdict: z.string(), detail: z.string().nullable() }),
          ),
        },
      },
    },
    async (request) => ({ items: await listVerdicts(db, request.params.runId), nextCursor: null }),
  );

  api.post(
    '/workers/:name/run',
    {
      schema: {
        summary: 'Start one run outside the loop',
        params,
        querystring,
        body: z
          .strictObject({
            window: z.string().optional().describe('Such as `30s`'),
            dryRun: z.boolean().optional(),
          })
          .nullish(),
        response: { 202: z.object({ runId: z.string(), workflowId: z.string() }) },
      },
    },
    async ({ params, query, body }, reply) => {
      const run = await startRun(temporal, loopOf(params.name, query.repository), body ?? {});
      return reply.code(202).send(run);
    },
  );

  for (const [action, signal] of Object.entries(SIGNALS)) {
    const response = {
      202: z.object({
        workflowId: z.string(),
        signal: z.string(),
        taken: z.boolean().describe('False while the signal waits for a worker process'),
      }),
    };
    api.post(
      `/workers/:name/${action}`,
      {
        schema: {
          summary:
            signal === 'start'
              ? 'Start a loop that is not running'
              : `Send the signal ${signal} to a worker's loop`,
          params,
          querystring,
          response,
        },
      },
      async (request, reply) => {
        const target = loopOf(request.params.name, request.query.repository);
        const { taken } = await steerLoop(temporal, target, signal);
        const workflowId = loopId(target.worker, target.repository);
        return reply.code(202).send({ workflowId, signal, taken });
      },
    );
  }
}
