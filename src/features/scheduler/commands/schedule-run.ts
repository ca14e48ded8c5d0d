import { randomUUID } from 'node:crypto';
import { Command } from 'commander';
import type { ProjectRunItem } from '../../../contracts/projects.js';
import { jsonOption, printError, report, type JsonFlag } from '../../../platform/cli/output.js';
import { pause, whenAborted } from '../../../platform/deadline.js';
import { describeDuration, SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import type { Temporal } from '../../../platform/temporal/connection.js';
import {
  connectTemporal,
  shutdownSignal,
  type LoadContext,
} from '../../../runtime/command-context.js';
import type { DispatchResult } from '../rules/dispatch.js';
import { noExecutor, type Project } from '../rules/project.js';
import { hasExecutor } from '../store/hosts.js';
import { findProject } from '../store/registry.js';
import { listDispatchRuns } from '../store/runs.js';
import { NO_PROJECTS, openRegistry, type Registry } from './project-context.js';

interface Verdict {
  outcome: DispatchResult['outcome'] | 'under-way' | 'no-executor' | 'failed';
  detail: string | null;
}

type Result<Item> = Verdict & { project: string; items: Item[] };

const WATCH_MS = SECOND / 2;
const FAILURES: Verdict['outcome'][] = ['broken', 'no-executor', 'failed'];
const FINISHED: Verdict = { outcome: 'finished', detail: null };
const INACTIVE: Verdict = { outcome: 'inactive', detail: 'It is paused, or has been removed.' };

export function scheduleRunCommand(load: LoadContext) {
  return new Command('run')
    .description('run the tasks that are due now, and wait for them; exits 1 if one fails')
    .argument('[project]')
    .option('--dry-run', 'only list them')
    .addOption(jsonOption())
    .action(async (name: string | undefined, flags: JsonFlag & { dryRun?: boolean }) => {
      const registry = await openRegistry(load);
      const projects = await registry.namedOrAll(name);
      if (flags.dryRun) {
        const results = projects.map((project) => listDue(registry, project));
        print(flags, results, ({ project, task }) => [`${project} ${task}: is due`]);
        return;
      }
      const temporal = await connectTemporal(registry.config);
      const signal = shutdownSignal();
      const results = await Promise.all(
        projects.map((project) => runDue(registry, temporal, project, signal)),
      );
      print(flags, results, describeRun);
      if (results.some(({ items }) => items.some(({ outcome }) => outcome !== 'succeeded')))
        process.exitCode = 1;
    });
}

export function describeRun(run: ProjectRunItem): string[] {
  const { project, task, jobId, startedAt, detail, durationMs, output } = run;
  const took = durationMs === null ? '' : ` (${describeDuration(durationMs)})`;
  const lines = output === '' ? [] : output.replace(/\r?\n$/, '').split(/\r?\n/);
  return [
    `${startedAt.toISOString()} ${project} ${task ?? `job ${String(jobId)}`}: ${detail ?? 'is running'}${took}`,
    ...(run.outputTruncated ? ['  (earlier output was dropped)'] : []),
    ...lines.map((line) => `  | ${line.replaceAll('\t', '    ')}`),
  ];
}

function print<Item>(flags: JsonFlag, results: Result<Item>[], lines: (item: Item) => string[]) {
  const projects = results.map(({ project, outcome, detail }) => ({ project, outcome, detail }));
  const failed = results.filter(({ outcome }) => FAILURES.includes(outcome));
  report(flags, { items: results.flatMap(({ items }) => items), projects }, () =>
    results.length === 0
      ? [NO_PROJECTS]
      : results.flatMap((result) => {
          const { project, detail, items } = result;
          const note = detail ?? (items.length === 0 ? 'Nothing is due.' : null);
          const noted = note === null || failed.includes(result) ? [] : [`${project}: ${note}`];
          return [...items.flatMap(lines), ...noted];
        }),
  );
  for (const { project, detail } of failed) printError(`${project}: ${String(detail)}`);
  if (failed.length > 0) process.exitCode = 1;
}

function listDue(registry: Registry, one: Project): Result<{ project: string; task: string }> {
  const now = new Date();
  const { name: project, paused, problem, tasks, readAt } = registry.describe(one, now);
  if (paused) return { project, ...INACTIVE, items: [] };
  if (problem !== null) return { project, outcome: 'broken', detail: problem, items: [] };
  if (readAt === null) {
    const detail = `Its file is on ${one.host}, and has not been read yet.`;
    return { project, outcome: 'failed', detail, items: [] };
  }
  const due = tasks.filter(({ nextRunAt }) => nextRunAt !== null && nextRunAt <= now);
  return { project, ...FINISHED, items: due.map(({ task }) => ({ project, task })) };
}

async function runDue(
  registry: Registry,
  temporal: Temporal,
  project: Project,
  signal: AbortSignal,
): Promise<Result<ProjectRunItem>> {
  const { db, settings } = registry;
  const without = (verdict: Verdict) => ({ project: project.name, ...verdict, items: [] });
  const unserved: Verdict = { outcome: 'no-executor', detail: noExecutor(project.host) };
  if (project.paused) return without(INACTIVE);
  // A run that was started all the same would happen by surprise when a worker next starts.
  const served = await isServedWithin(registry, project, settings.executorLease, signal);
  if (!served || signal.aborted) return without(unserved);

  const { startDispatch } = await import('../dispatch-client.js');
  const at = new Date().toISOString();
  const tick = { id: randomUUID(), at, executorWaitMs: settings.executorWait };
  const execution = await startDispatch(temporal, project, 'schedule', tick);
  if (!execution) {
    const detail = 'A run is already under way, so none was started.';
    return without({ outcome: 'under-way', detail });
  }

  const handle = temporal.client.workflow.getHandle(execution.workflowId, execution.runId);
  const cancel = () => temporal.call(() => handle.cancel()).catch(() => undefined);
  const done = new AbortController();
  // Ctrl-C ends the run too. Otherwise it would go on unseen.
  void whenAborted(signal).then(cancel);

  async function result(): Promise<Verdict> {
    const { outcome } = (await handle.result()) as DispatchResult;
    if (outcome !== 'broken') return outcome === 'finished' ? FINISHED : INACTIVE;
    const problem = (await findProject(db, 'id', project.id))?.problem;
    return { outcome, detail: problem ?? 'Its file could not be used.' };
  }
  async function watchExecutor(): Promise<Verdict> {
    const isServed = () =>
      isServedWithin(registry, project, settings.executorWait, done.signal).catch(() => true);
    while (!done.signal.aborted && (await isServed())) await pause(5 * SECOND, done.signal);
    if (!done.signal.aborted) await cancel();
    return unserved;
  }
  const verdict = await Promise.race([result(), watchExecutor()]).catch(
    (error: unknown): Verdict => ({ outcome: 'failed', detail: describeError(error) }),
  );
  done.abort();
  return { ...without(verdict), items: await listDispatchRuns(db, project.id, execution.runId) };
}

/** Waits up to `ms` for an executor, since one may be restarting or taking over. */
async function isServedWithin({ db }: Registry, project: Project, ms: number, signal: AbortSignal) {
  const untilMs = Date.now() + ms;
  while (!signal.aborted) {
    if (await hasExecutor(db, project.host)) return true;
    if (Date.now() >= untilMs) break;
    await pause(WATCH_MS, signal);
  }
  return false;
}
