import type { HealthReport, LoopHealth, Problem } from '../../runtime/health/report.js';
import { createWorkflowReader } from '../../runtime/loops/list.js';
import { readSupervisor } from '../../runtime/supervision/client.js';
import { countBacklogs, expectedLoops, healthRules, look, type Watched } from './collect.js';
import { judgeHealth, worstLevel } from './rules/judge.js';

export type StatusReport = Omit<HealthReport, 'workers'> & {
  workers: (LoopHealth & { backlog: number | null })[];
};

/**
 * One look, for a person who asks now. It needs no server, and is stricter than `/healthz`: it tells
 * of a single failed cycle, and of a missing worker process before any loop is overdue.
 */
export async function readStatus(watched: Watched): Promise<StatusReport> {
  const expected = expectedLoops(watched.config);
  const [seen, backlogs, asked] = await Promise.all([
    look(
      watched,
      expected,
      createWorkflowReader(watched.temporal, { relistMs: 0, recheckMs: 0, maxChecks: Infinity }),
    ),
    countBacklogs(watched),
    readSupervisor(watched.temporal).catch(() => undefined),
  ]);
  const supervisor = seen.supervisor?.kind === 'running' ? seen.supervisor.pulse : undefined;
  const rules = { ...healthRules(watched.config), failedCycles: 1 };
  const report = judgeHealth(expected, seen, rules, {
    nowMs: Date.now(),
    graceFromMs: supervisor?.enteredAtMs ?? Date.now(),
  });

  const problems = [...report.problems];
  if (asked && !['running', 'halted', 'failed'].includes(asked.state)) {
    const level: Problem['level'] = asked.state === 'preflight' ? 'degraded' : 'failing';
    problems.unshift({
      subject: 'supervisor',
      level,
      summary: `The supervisor's state is ${asked.state}`,
      detail: asked.detail,
    });
  }
  return {
    ...report,
    status: worstLevel(problems),
    problems,
    supervisor: asked ? { state: asked.state, detail: asked.detail } : report.supervisor,
    workers: report.workers.map((loop) => ({
      ...loop,
      backlog: loop.repository === null ? (backlogs[loop.worker] ?? null) : null,
    })),
  };
}
