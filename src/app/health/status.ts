import type { HealthReport, LoopHealth } from '../../runtime/health/report.js';
import { createWorkflowReader } from '../../runtime/loops/list.js';
import { memoOf } from '../../runtime/loops/memo.js';
import { readSupervisor } from '../../runtime/supervision/client.js';
import {
  collectHealth,
  countBacklogs,
  expectedLoops,
  healthRules,
  type HealthSources,
} from './collect.js';
import { judgeHealth, worstLevel } from './rules/judge.js';

export type StatusReport = Omit<HealthReport, 'workers'> & {
  workers: (LoopHealth & { backlog: number | null })[];
};

/**
 * One health check, for the `status` command. It needs no server, and is stricter than `/healthz`:
 * it reports a single failed cycle, and a missing worker process before any loop is overdue.
 */
export async function readStatus(sources: HealthSources): Promise<StatusReport> {
  const expected = expectedLoops(sources.config);
  const [snapshot, backlogs, queried] = await Promise.all([
    collectHealth(
      sources,
      expected,
      createWorkflowReader(sources.temporal, { relistMs: 0, recheckMs: 0, maxChecks: Infinity }),
    ),
    countBacklogs(sources),
    readSupervisor(sources.temporal).catch(() => undefined),
  ]);
  const rules = { ...healthRules(sources.config), failedCycles: 1 };
  const report = judgeHealth(expected, snapshot, rules, {
    nowMs: Date.now(),
    graceFromMs: memoOf(snapshot.supervisor)?.enteredAtMs ?? Date.now(),
  });

  const { problems } = report;
  if (queried && !['running', 'halted', 'failed'].includes(queried.state)) {
    problems.unshift({
      subject: 'supervisor',
      level: queried.state === 'preflight' ? 'degraded' : 'failing',
      summary: `The supervisor's state is ${queried.state}`,
      detail: queried.detail,
    });
  }
  return {
    ...report,
    status: worstLevel(problems),
    supervisor: queried ? { state: queried.state, detail: queried.detail } : report.supervisor,
    workers: report.workers.map((loop) => ({
      ...loop,
      backlog: loop.repository === null ? (backlogs[loop.worker] ?? null) : null,
    })),
  };
}
