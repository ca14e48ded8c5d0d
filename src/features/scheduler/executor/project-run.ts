import { randomUUID } from 'node:crypto';
import { pause } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import type { Pinger } from '../../../platform/healthchecks/pinger.js';
import { retryUntilAvailable } from '../../../platform/retry.js';
import type { Services } from '../../../runtime/services.js';
import { alertOnJobs, alertOnSchedule } from '../alerts.js';
import type { DispatchKind, DispatchResult } from '../rules/dispatch.js';
import { isDue } from '../rules/due.js';
import { lastStartOf, settledAt, type Project } from '../rules/project.js';
import { emptyResult, INTERRUPTED, type CommandResult } from '../rules/result.js';
import type { JobHandler } from '../schedule-file/format.js';
import type { Schedule } from '../schedule-file/load.js';
import type { SchedulerSettings } from '../settings.js';
import type { HostLease } from '../store/hosts.js';
import { hasDueJob, startJob } from '../store/jobs.js';
import { findProject, saveScheduleSummary } from '../store/registry.js';
import {
  finishRun,
  listOpenRuns,
  startTask,
  type RetryPolicy,
  type RunStart,
} from '../store/runs.js';
import { runCommand } from './command.js';
import { commandEnvironment, ownSelectors, readProject } from './environment.js';
import type { WithSlot } from './slots.js';

/** What the runs on one host share. */
export interface Executor extends HostLease, Pick<Services, 'db' | 'config' | 'log'> {
  settings: SchedulerSettings;
  withSlot: WithSlot;
  pinger: Pinger;
  /** Aborts when the process drains, or has lost the lease. */
  shutdown: AbortSignal;
}

export interface ProjectRun {
  projectId: string;
  dispatchId: string;
  tickAt: string;
  cancel: AbortSignal;
}

interface Opened {
  project: Project;
  schedule: Schedule;
}

const MAX_CLOCK_SKEW_MS = 5 * SECOND;

/** The due tasks, in file order. Each waits for a slot of its own. */
export async function runSchedule(executor: Executor, run: ProjectRun): Promise<DispatchResult> {
  // On a host whose clock is a little behind, the tick's minute would not have begun yet.
  await pause(Math.min(Date.parse(run.tickAt) - Date.now(), MAX_CLOCK_SKEW_MS), run.cancel);
  await interruptOpenRuns(executor, { projectId: run.projectId, kind: 'schedule' });
  const opened = await open(executor, run);
  await alertOnSchedule(executor, run.projectId);
  if (typeof opened === 'string') return { outcome: opened, commands: 0 };

  let commands = 0;
  for (const task of opened.schedule.tasks) {
    if (run.cancel.aborted || executor.shutdown.aborted) break;
    const now = new Date();
    if (!isDue(task, settledAt(opened.project, task, now), now)) continue;
    const ran = await inSlot(executor, run, (fresh) => runTask(executor, run, fresh, task.id));
    await alertOnSchedule(executor, run.projectId);
    if (typeof ran === 'string') return { outcome: ran, commands };
    if (ran) commands++;
  }
  return { outcome: 'finished', commands };
}

/** The due jobs, oldest first. Each waits for a slot of its own, and is claimed only then. */
export async function runJobs(executor: Executor, run: ProjectRun): Promise<DispatchResult> {
  const { db, settings } = executor;
  await interruptOpenRuns(executor, { projectId: run.projectId, kind: 'jobs' });
  let commands = 0;
  while (commands < settings.jobs.perTick && (await hasDueJob(db, run.projectId))) {
    const ran = await inSlot(executor, run, (fresh) => runJob(executor, run, fresh));
    if (typeof ran === 'string') return { outcome: ran, commands };
    if (!ran) break;
    commands++;
    await alertOnJobs(executor, settings);
  }
  return { outcome: 'finished', commands };
}

/** Only for runs that this executor knows it does not have under way. */
export async function interruptOpenRuns(
  { db, host, settings }: Executor,
  only?: { projectId: string; kind: DispatchKind },
): Promise<void> {
  for (const { id } of await listOpenRuns(db, { host, ...only })) {
    await finishRun(db, id, INTERRUPTED, settings.jobs);
  }
}

async function open({ db }: Executor, run: ProjectRun): Promise<Opened | 'inactive' | 'broken'> {
  const project = await findProject(db, 'id', run.projectId);
  if (!project || project.paused) return 'inactive';
  const { summary, schedule } = readProject(project.directory, ownSelectors());
  const cronSince = await saveScheduleSummary(db, project.id, summary);
  return schedule ? { project: { ...project, cronSince }, schedule } : 'broken';
}

/** The wait may be long, so the registry and the file are read again when it ends. */
function inSlot(executor: Executor, run: ProjectRun, work: (fresh: Opened) => Promise<boolean>) {
  return executor.withSlot(run.cancel, async () => {
    if (executor.shutdown.aborted) return false;
    const fresh = await open(executor, run);
    const isOver = [run.cancel, executor.shutdown].some(({ aborted }) => aborted);
    return typeof fresh === 'string' ? fresh : !isOver && work(fresh);
  });
}

function startOf({ executorId }: Executor, { projectId, dispatchId }: ProjectRun): RunStart {
  return { projectId, executorId, dispatchId, runId: randomUUID(), startedAt: new Date() };
}

async function runTask(executor: Executor, run: ProjectRun, opened: Opened, id: string) {
  const start = startOf(executor, run);
  const task = opened.schedule.tasks.find((candidate) => candidate.id === id);
  const last = lastStartOf(opened.project, id);
  if (!task || !isDue(task, settledAt(opened.project, task, start.startedAt), start.startedAt))
    return false;
  if (!(await startTask(executor.db, start, id, last))) return false;

  const { runId } = start;
  const url = task.healthcheck;
  if (url !== null) executor.pinger.send({ url, runId, kind: 'start' });
  const result = await execute(executor, run, opened, task, '');
  const kind = result.outcome === 'succeeded' ? 'success' : 'fail';
  if (url !== null) executor.pinger.send({ url, runId, kind, body: `It ${result.detail}.` });
  await record(executor, runId, result, { project: opened.project.name, task: id });
  return true;
}

async function runJob(executor: Executor, run: ProjectRun, opened: Opened) {
  const start = startOf(executor, run);
  const job = await startJob(executor.db, start);
  if (!job) return false;
  const { file, jobs } = opened.schedule;
  const subject = { project: opened.project.name, job_id: job.id };
  const handler = jobs.get(job.type);
  if (handler) {
    const result = await execute(executor, run, opened, handler, job.payload);
    await record(executor, start.runId, result, subject);
  } else {
    const why = `found no handler: add "${job.type}" under \`jobs\` in ${file ?? 'schedule.yaml'}`;
    // Trying again would find the same.
    const policy = { attempts: 1, retryDelay: 0 };
    await record(executor, start.runId, emptyResult('failed', why), subject, policy);
  }
  return true;
}

function execute(
  { config, settings, shutdown }: Executor,
  { cancel }: ProjectRun,
  { project: { directory }, schedule }: Opened,
  { command, timeoutMs }: JobHandler,
  input: string,
): Promise<CommandResult> {
  return runCommand({
    command,
    directory,
    env: commandEnvironment(directory, schedule.projectEnv, config),
    input,
    timeoutMs,
    killAfterMs: settings.killAfter,
    outputBytes: settings.outputKiB * 1024,
    cancel,
    shutdown,
  });
}

/** Saves a result. It retries through an outage of PostgreSQL, and tries once more at shutdown. */
async function record(
  { db, log, settings, shutdown }: Executor,
  runId: string,
  result: CommandResult,
  subject: object,
  policy: RetryPolicy = settings.jobs,
) {
  const { outcome, exitCode, durationMs } = result;
  log[outcome === 'succeeded' ? 'info' : 'warn'](
    { ...subject, run_id: runId, outcome, exit_code: exitCode, duration_ms: durationMs },
    'a command ended',
  );
  const save = () => finishRun(db, runId, result, policy).then(() => true);
  if (!(await retryUntilAvailable('PostgreSQL', log, shutdown, save))) await save();
}
