import type { ProjectItem, ProjectRunItem } from '../../../contracts/projects.js';
import { nextDueAt, nextTimes } from './due.js';
import { describeRule, type Timing } from './task.js';

/** What is kept of a schedule file. Commands and ping URLs stay on their host. */
export interface ScheduleSummary {
  file: string | null;
  problem: string | null;
  tasks: (Timing & { id: string })[];
}

export interface TaskHistory {
  startedAt: string;
  outcome: ProjectRunItem['outcome'] | null;
  exitCode: number | null;
  failure: string | null;
}

export interface Project extends ScheduleSummary, Omit<ProjectItem, 'state' | 'tasks'> {
  id: string;
  /** Null if no executor holds the host's lease. */
  selectors: Record<string, string> | null;
  /** When each `cron` task first appeared in the file. */
  cronSince: Record<string, string>;
  history: (TaskHistory & { task: string })[];
}

export function historyOf(project: Project, id: string): TaskHistory | undefined {
  return project.history.find(({ task }) => task === id);
}

export function lastStartOf(project: Project, task: string): Date | null {
  const last = historyOf(project, task);
  return last ? new Date(last.startedAt) : null;
}

/** What its next period is counted from. A new `cron` task waits for its first time, as if it had just run. */
export function settledAt(project: Project, task: Timing & { id: string }, now: Date): Date | null {
  const lastStart = lastStartOf(project, task.id);
  if (task.rule.kind !== 'cron') return lastStart;
  const since = Object.hasOwn(project.cronSince, task.id) ? project.cronSince[task.id] : undefined;
  return new Date(Math.max(Number(lastStart), since === undefined ? +now : Date.parse(since)));
}

export function describeProject(project: Project, now: Date): ProjectItem {
  const { name, directory, host, paused, file, problem, readAt, skippedTicks, createdAt } = project;
  const tasks = project.tasks.map((task) => {
    const lastStartedAt = lastStartOf(project, task.id);
    const last = historyOf(project, task.id);
    return {
      task: task.id,
      rule: describeRule(task),
      lastStartedAt,
      lastOutcome: last?.outcome ?? null,
      exitCode: last?.exitCode ?? null,
      failure: last?.failure ?? null,
      nextRunAt: paused ? null : nextDueAt(task, settledAt(project, task, now), now),
      nextTimes: nextTimes(task, now),
    };
  });
  const state = stateOf(project);
  return {
    name,
    directory,
    host,
    state,
    paused,
    file,
    problem,
    readAt,
    skippedTicks,
    createdAt,
    tasks,
  };
}

function stateOf({ paused, selectors, problem }: Project): ProjectItem['state'] {
  if (paused) return 'paused';
  if (selectors === null) return 'no-executor';
  return problem === null ? 'active' : 'broken';
}

export const noExecutor = (host: string) =>
  `No executor answers for the host ${host}. Start \`hookwarden up\`, \`serve\` or \`worker\` there. If its name has changed, set workers.scheduler.host to ${host}.`;

export const noSuchProject = (name: string) =>
  `There is no project ${JSON.stringify(name)}. \`hookwarden project list\` shows them, and \`project add\` adds one.`;

export const noSuchJob = (project: string, id: string) =>
  `The project ${project} has no job ${JSON.stringify(id)}. Use the id of a job in its list.`;

export const notRetriable = (id: string, state: string) =>
  `The job ${id} is ${state}. Only a failed job can be retried.`;
