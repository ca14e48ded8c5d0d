import type { ProjectItem } from '../../../contracts/projects.js';
import { UsageError } from '../../../platform/errors.js';
import { openDatabase } from '../../../platform/postgres/database.js';
import { pendingMigrations } from '../../../platform/postgres/migrate.js';
import { requireVariables } from '../../../platform/settings/variables.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { ownSelectors, readProject } from '../executor/environment.js';
import { describeProject, noExecutor, noSuchProject, type Project } from '../rules/project.js';
import { hostOf } from '../settings.js';
import { findProject, listProjects } from '../store/registry.js';

export type Registry = Awaited<ReturnType<typeof openRegistry>>;

/** These commands go straight to the database, so they need no server. */
export async function openRegistry(load: LoadContext) {
  const { config, log } = load();
  const db = openDatabase(requireVariables(config.env, 'DATABASE_URL').DATABASE_URL, log);
  if ((await pendingMigrations(db)).length > 0) {
    throw new Error('The database schema is behind this code. Run `hookwarden migrate`.');
  }
  const settings = config.settings.workers.scheduler;
  const host = hostOf(settings);

  async function named(name: string): Promise<Project> {
    const project = await findProject(db, 'name', name);
    if (!project) throw new UsageError(noSuchProject(name));
    return project;
  }

  /** On its own host the file is read afresh, as the executor would choose it. */
  function describe(project: Project, now = new Date()): ProjectItem {
    if (project.host !== host) return describeProject(project, now);
    const { summary } = readProject(project.directory, project.selectors ?? ownSelectors());
    return describeProject({ ...project, ...summary, readAt: now }, now);
  }

  return {
    config,
    db,
    settings,
    host,
    named,
    describe,
    namedOrAll: async (name?: string) =>
      name === undefined ? listProjects(db) : [await named(name)],
    idOrAll: async (name?: string) => (name === undefined ? undefined : (await named(name)).id),
  };
}

export const NO_PROJECTS = 'There are no projects. Add one with `hookwarden project add`.';

export function describeProblems(projects: ProjectItem[]): string[] {
  const lines = projects.flatMap(({ name, state, host, problem }) => [
    ...(state === 'no-executor' ? [noExecutor(host)] : []),
    ...(problem?.split('\n').map((line) => `${name}: ${line}`) ?? []),
  ]);
  return [...new Set(lines)];
}
