import { answeredRepository, installationLink } from '../../../core/state/snapshots/repository.js';
import { linkInstallations, upsertRepositories } from '../../../core/state/tables/repositories.js';
import { describeError } from '../../../platform/errors.js';
import type { GitHub } from '../../../platform/github/client.js';
import { isRefusal } from '../../../platform/github/errors.js';
import type { Scope } from '../../../platform/github/identities.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import { PER_PAGE } from '../rules/run-pages.js';
import { addTasks, type NewTask, type Task, type TaskChange } from '../store/tasks.js';
import { correctIssues, loadIssues, missesIssues } from './issues.js';
import { correctJobs, loadJobs } from './jobs.js';
import { correctPullRequests, loadChecksAndReviews, loadPullRequests } from './pull-requests.js';
import { correctRuns, loadRuns } from './runs.js';
import type { Stage, StageContext } from './stage.js';

export interface BackfillContext extends Pick<
  StageContext,
  'db' | 'dryRun' | 'destinations' | 'hooks'
> {
  github: GitHub;
  signal: AbortSignal;
}

/** With the permission that each needs. Where GitHub refuses one, the others of that permission are skipped. */
const STAGES: [permission: string, Stage][] = [
  ['pull requests', loadPullRequests],
  ['pull requests', correctPullRequests],
  ['Actions', loadRuns],
  ['Actions', loadJobs],
  ['Actions', correctRuns],
  ['Actions', correctJobs],
  // A stored position is an index into this list, so new stages go last.
  ['checks and commit statuses', loadChecksAndReviews],
  ['issues', loadIssues],
  ['issues', correctIssues],
];

/** Makes a task's next request. It is safe to repeat, so its writes need not wait for the position. */
export function runStep(context: BackfillContext, task: Task): Promise<TaskChange> {
  if (task.kind !== 'repository') return listTasks(context, task);
  const { repository } = task.position;
  return repository ? runStage(context, task, repository) : openRepository(context, task);
}

const restAs = ({ github, signal }: BackfillContext, scope: Scope) =>
  github.as(scope, { priority: 'repair', signal }).rest;

/** One page of the App's installations, or of one installation's repositories. */
async function listTasks(
  context: BackfillContext,
  { backfillId, installationId, position }: Task,
): Promise<TaskChange> {
  const { page = 1 } = (position.cursor ?? {}) as { page?: number };
  const query = { per_page: PER_PAGE, page };
  let listed: (NewTask | undefined)[];
  if (installationId === null) {
    const { data } = await restAs(context, { kind: 'app' }).apps.listInstallations(query);
    listed = data.map(({ id, suspended_at }) =>
      suspended_at
        ? undefined
        : { subject: `installation ${id}`, kind: 'installation', installationId: String(id) },
    );
  } else {
    const { data } = await restAs(context, {
      kind: 'installation',
      installationId,
    }).apps.listReposAccessibleToInstallation(query);
    listed = data.repositories.map(({ full_name }) => ({
      subject: full_name,
      kind: 'repository',
      installationId,
    }));
  }
  await addTasks(
    context.db,
    backfillId,
    listed.filter((task) => task !== undefined),
  );
  return listed.length < PER_PAGE ? { progress: 1 } : { position: { cursor: { page: page + 1 } } };
}

async function openRepository(
  context: BackfillContext,
  { subject, installationId }: Task,
): Promise<TaskChange> {
  const rest = restAs(context, { kind: 'repository', fullName: subject, installationId });
  const { data } = await rest.repos.get(repositoryParameters(subject));
  const snapshot = answeredRepository(data);
  if (!snapshot) throw new Error('The answer is not a repository. Check GITHUB_API_URL');
  const { id, owner, name, github_updated_at } = snapshot;
  if (!context.dryRun) {
    await context.db.transaction(async (sql) => {
      await upsertRepositories(sql, [snapshot]);
      if (installationId !== null)
        await linkInstallations(sql, [installationLink(id, installationId, github_updated_at)]);
    });
  }
  return { position: { repository: { id, fullName: `${owner}/${name}` } } };
}

async function runStage(
  context: BackfillContext,
  task: Task,
  repository: StageContext['repository'],
): Promise<TaskChange> {
  const { stage = 0, cursor = {} } = task.position;
  const [permission, step] = STAGES[stage] as (typeof STAGES)[number];
  const { fullName } = repository;
  const rest = restAs(context, {
    kind: 'repository',
    fullName,
    installationId: task.installationId,
  });
  const goTo = (next: number, cursor?: object) => ({
    position: { repository, stage: next, cursor },
    progress: next / STAGES.length,
  });
  try {
    const result = await step(
      { ...context, rest, task, repository, at: repositoryParameters(fullName) },
      cursor,
    );
    return { ...goTo(result.cursor ? stage : stage + 1, result.cursor), problem: result.problem };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const next = goTo(STAGES.findLastIndex(([needed]) => needed === permission) + 1);
    if (permission === 'issues' && !(await missesIssues(context.db, error))) return next;
    return {
      ...next,
      problem: `${describeError(error)}. Check that the credentials may read its ${permission}.`,
    };
  }
}
