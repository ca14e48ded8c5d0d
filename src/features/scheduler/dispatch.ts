import pMap from 'p-map';
import { classifyError, type Failure } from '../../platform/errors.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { alertOnProjects } from './alerts.js';
import { isRunning, startDispatch } from './dispatch-client.js';
import { dispatchId } from './rules/dispatch.js';
import { INTERRUPTED } from './rules/result.js';
import type { SchedulerSettings } from './settings.js';
import { countSkippedTick, listActiveProjects } from './store/registry.js';
import { finishRun, listUnservedRuns, pruneHistory } from './store/runs.js';

const STARTS_AT_ONCE = 20;

/** Starts each active project's two runs. One that cannot be started holds up no other. */
export async function dispatchProjects(
  { run, signal }: StepContext,
  { db, temporal }: Services,
  settings: SchedulerSettings,
) {
  const projects = await listActiveProjects(db);
  const tick = { id: run.runId, at: run.startedAt, executorWaitMs: settings.executorWait };
  const counts = { projects: projects.length, schedule_runs: 0, job_runs: 0, skipped_ticks: 0 };
  const failures: Failure[] = [];

  async function schedule(project: (typeof projects)[number]) {
    if (await startDispatch(temporal(), project, 'schedule', tick)) {
      counts.schedule_runs++;
    } else {
      await countSkippedTick(db, project.id, tick.id);
      counts.skipped_ticks++;
    }
  }
  async function jobs(project: (typeof projects)[number]) {
    if (project.hasDueJobs && (await startDispatch(temporal(), project, 'jobs', tick)))
      counts.job_runs++;
  }

  await pMap(
    projects.flatMap((project) => [() => schedule(project), () => jobs(project)]),
    (start) => start().catch((error: unknown) => failures.push(classifyError(error))),
    { concurrency: STARTS_AT_ONCE, signal },
  );
  return { counts, failure: failures[0] ?? null };
}

/**
 * Closes the runs of a host whose executor died and has no successor. A lapsed lease alone is not
 * enough, since a command goes on through an outage of PostgreSQL.
 */
async function closeCutOffRuns({ db, temporal }: Services, settings: SchedulerSettings) {
  for (const run of await listUnservedRuns(db)) {
    const execution = { workflowId: dispatchId(run.project, run.kind), runId: run.dispatchId };
    if (!(await isRunning(temporal(), execution)))
      await finishRun(db, run.id, INTERRUPTED, settings.jobs);
  }
}

/** A tick's housekeeping: closes the runs of dead executors, raises alerts, and deletes old history. */
export async function reviewProjects(
  { run, log }: StepContext,
  services: Services,
  settings: SchedulerSettings,
) {
  await closeCutOffRuns(services, settings);
  const unserved = await alertOnProjects({ ...services, log }, settings, run.runId);
  const retention = { runsMs: settings.runRetention, jobsMs: settings.jobs.retention };
  return { hosts_without_executor: unserved, pruned: await pruneHistory(services.db, retention) };
}
