import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { Problem } from '../../platform/http/problem.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import type { Database } from '../../platform/postgres/database.js';
import { projectItem, projectRunItem } from './rules/items.js';
import { describeProject, noSuchProject, type Project } from './rules/project.js';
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
