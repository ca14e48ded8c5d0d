import type { Observation } from '../../../core/alerts/rules/alert.js';
import { healthFinding } from '../../../core/alerts/rules/finding.js';
import {
  EXTERNAL_SERVERS,
  SERVICES,
  TITLES,
  type BackgroundTask,
  type HealthReport,
  type LoopHealth,
  type Problem,
} from '../../../runtime/health/report.js';
import type { HealthSnapshot } from './judge.js';
import { COPY, STALLED } from './workflow-problems.js';

// Turns a health report into alert observations. A subject whose state is unknown is left out, so
// that an outage is not mistaken for its recovery.

function observe(report: HealthReport, subject: string, state: string, okText: string) {
  const problem = report.problems.find((each) => each.subject === subject);
  return healthFinding(subject, problem, state, okText);
}

/** One subject per worker, however many repositories it has a loop for. */
function byWorker(
  report: HealthReport,
  level: Problem['level'],
  isKnown: (loop: LoopHealth) => boolean,
) {
  const problems = new Map(
    report.problems
      .filter((problem) => problem.level === level)
      .map((problem) => [problem.subject, problem]),
  );
  const worst = new Map<string, Problem | undefined>();
  for (const loop of report.workers.filter(isKnown)) {
    worst.set(loop.worker, worst.get(loop.worker) ?? problems.get(loop.workflowId));
  }
  return [...worst];
}

/** These must get out when PostgreSQL is down or no loop can run. */
export function urgentObservations(report: HealthReport, tasks: BackgroundTask[]): Observation[] {
  const services = SERVICES.map((name): Observation => {
    const observation = observe(report, name, 'down', `${TITLES[name]} is back.`);
    return observation.state === 'ok'
      ? observation
      : { ...observation, severity: 'critical', flaps: true };
  });
  if (Object.values(report.services).includes('down')) return services;
  return [
    ...services,
    observe(report, 'supervisor', report.supervisor.state, 'The supervisor is running again.'),
    // An outage that only the worker processes see. Until it ends, no loop starts or is overdue.
    observe(report, 'preflight', 'waiting', 'The preflights wait no longer.'),
    // An upgrade shows these for a moment, so each must be seen twice.
    ...(
      [
        [STALLED, 'stalled-workflows', 'stalled', 'No workflow is stalled.'],
        [COPY, 'loop-copies', 'running', 'No loop has a second copy.'],
      ] as const
    ).map(([prefix, subject, state, okText]) => {
      const problem = report.problems.find((each) => each.subject.startsWith(prefix));
      return { ...healthFinding(subject, problem, state, okText), flaps: problem !== undefined };
    }),
    ...tasks.map(({ name, title }) => observe(report, name, 'failing', `${title} works again.`)),
    ...byWorker(report, 'failing', () => true).map(([worker, problem]) =>
      healthFinding(`overdue:${worker}`, problem, 'overdue', `${worker} is no longer overdue.`),
    ),
  ];
}

/** These go through the queue, which also keeps several servers from each sending them. */
export function queuedObservations(
  report: HealthReport,
  { failureCounts, findings = [] }: Pick<HealthSnapshot, 'failureCounts' | 'findings'>,
): Observation[] {
  return [
    ...byWorker(report, 'degraded', ({ state }) => state !== 'unknown' && state !== 'overdue').map(
      ([worker, problem]) =>
        healthFinding(`failing:${worker}`, problem, 'failing', `${worker} is no longer failing.`),
    ),
    // One failed request may be a flap, and observing it twice would wrongly confirm it.
    ...EXTERNAL_SERVERS.filter((name) => failureCounts[name]?.failures !== 1).map((name) =>
      observe(report, name, 'failing', `${TITLES[name]} is answering again.`),
    ),
    ...findings,
  ];
}
