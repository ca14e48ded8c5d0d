import type { FastifyRequest } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import {
  newJob,
  projectItem,
  projectJobDetail,
  projectJobItem,
  projectRunItem,
} from '../../contracts/projects.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { Problem } from '../../platform/http/problem.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import type { Database } from '../../platform/postgres/database.js';
import { parseJson, rawMember } from '../../platform/text/raw-json.js';
import {
  describeProject,
  noSuchJob,
  noSuchProject,
  notRetriable,
  type Project,
} from './rules/project.js';
import { enqueueJob, findJob, projectJobList, retryJob } from './store/jobs.js';
import { findProject, pageProjects, setPaused } from './store/registry.js';
import { ofProject, projectRunList } from './store/runs.js';

export const byProject = z.object({ name: z.string() });

export async function projectNamed(db: Database, name: string): Promise<Project> {
  return (await findProject(db, 'name', name)) ?? missing(name);
}

function missing(name: string): never {
  throw new Problem(404, noSuchProject(name));
}

/** No route adds a project: naming a folder would be naming the commands that are in it. */
export function projectsRoutes(api: Api, { db }: AdminParts): void {
  const itemOf = (project: Project) => describeProject(project, new Date());
  const one = { params: byProject, response: { 200: projectItem } };

  api.get(
    '/projects',
    {
      schema: {
        summary: 'List the projects by name, each with its tasks',
        querystring: listQuery({}),
        response: { 200: pageOf(projectItem) },
      },
    },
    async ({ query }) => {
      const page = await pageProjects(db, query);
      return { ...page, items: page.items.map(itemOf) };
    },
  );

  api.get(
    '/projects/:name',
    { schema: { summary: 'Show a project', ...one } },
    async ({ params }) => itemOf(await projectNamed(db, params.name)),
  );

  for (const [action, summary] of [
    ['pause', "Start no more of a project's commands"],
    ['resume', "End a project's pause"],
  ] as const) {
    api.post(`/projects/:name/${action}`, { schema: { summary, ...one } }, async ({ params }) =>
      itemOf((await setPaused(db, params.name, action === 'pause')) ?? missing(params.name)),
    );
  }

  api.get(
    '/projects/:name/runs',
    {
      schema: {
        summary: "List the runs of a project's tasks and jobs with their output, newest first",
        params: byProject,
        querystring: listQuery(projectRunList.filters.shape),
        response: { 200: pageOf(projectRunItem) },
      },
    },
    async ({ params, query }) =>
      projectRunList.page(db, query, ofProject((await projectNamed(db, params.name)).id)),
  );
}

const byJob = byProject.extend({ id: z.string() });

export function projectJobsRoutes(api: Api, { db }: AdminParts): void {
  async function jobOf({ name, id }: z.infer<typeof byJob>) {
    const project = await projectNamed(db, name);
    const job = await findJob(db, project.id, id);
    if (!job) throw new Problem(404, noSuchJob(name, id));
    return { project, job };
  }

  // A scope of its own, since it has its own parser.
  void api.register((scope, _options, done) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser(
      'application/json',
      { parseAs: 'buffer' },
      (_request: FastifyRequest, bytes: Buffer) => Promise.resolve(bytes).then(parseKeepingPayload),
    );
    scope.withTypeProvider<ZodTypeProvider>().post(
      '/projects/:name/jobs',
      {
        schema: {
          summary: 'Enqueue a job; 200 with the first job if its id is taken',
          params: byProject,
          body: newJob.extend({
            payload: z.unknown().optional().describe('Any JSON. The handler gets it as written'),
          }),
          response: { 200: projectJobItem, 201: projectJobItem },
        },
      },
      async ({ params, body }, reply) => {
        const { job, added } = await enqueueJob(db, (await projectNamed(db, params.name)).id, body);
        return reply.code(added ? 201 : 200).send(job);
      },
    );
    done();
  });

  api.get(
    '/projects/:name/jobs',
    {
      schema: {
        summary: "List a project's jobs, newest first",
        params: byProject,
        querystring: listQuery(projectJobList.filters.shape),
        response: { 200: pageOf(projectJobItem) },
      },
    },
    async ({ params, query }) =>
      projectJobList.page(db, query, ofProject((await projectNamed(db, params.name)).id)),
  );

  api.get(
    '/projects/:name/jobs/:id',
    {
      schema: {
        summary: 'Show a job with its payload',
        params: byJob,
        response: { 200: projectJobDetail },
      },
    },
    async ({ params }) => (await jobOf(params)).job,
  );

  api.post(
    '/projects/:name/jobs/:id/retry',
    {
      schema: {
        summary: 'Queue a failed job again, with all its attempts',
        params: byJob,
        response: { 200: projectJobItem },
      },
    },
    async ({ params }) => {
      const { project, job } = await jobOf(params);
      const queued = await retryJob(db, project.id, job.id);
      if (!queued) throw new Problem(409, notRetriable(job.id, job.state));
      return queued;
    },
  );
}

/** Takes `payload` as the text that was sent. Parsed, a large number would lose digits. */
function parseKeepingPayload(bytes: Buffer): unknown {
  const body = parseJson(bytes.toString());
  if (body === undefined) {
    throw new Problem(400, 'The body must be JSON, such as {"type": "send-mail"}.');
  }
  if (typeof body !== 'object' || body === null || !('payload' in body)) return body;
  if ('payloadJson' in body) throw new Problem(400, 'Send payload or payloadJson, not both.');
  return { ...body, payloadJson: rawMember(bytes, 'payload')?.toString() };
}
