import { countedObservation, type Observation } from '../../../core/alerts/rules/alert.js';
import {
  BACKGROUND_TASKS,
  OUTSIDERS,
  SERVICES,
  type HealthReport,
  type LoopHealth,
  type Problem,
} from '../../../runtime/health/report.js';
import { TITLES, type Sightings } from './judge.js';
import { COPY, STALLED } from './workflow-problems.js';

// What health has to say to the alerts. A subject of which nothing is known now is left out, so
// that an outage does not pass for its recovery.

const textOf = ({ summary, detail }: Problem) =>
  detail === null ? `${summary}.` : `${summary}: ${detail}`;

const problemOf = ({ problems }: HealthReport, subject: string) =>
  problems.find((problem) => problem.subject === subject);

function observe(
  subject: string,
  problem: Problem | undefined,
  state: string,
  fine: string,
): Observation {
  if (!problem) return { subject, state: 'ok', text: fine };
  return {
    subject,
    state,
    text: textOf(problem),
    severity: problem.level === 'failing' ? 'critical' : 'warning',
  };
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
export function urgentObservations(report: HealthReport): Observation[] {
  const services = SERVICES.map((name): Observation => {
    const observation = observe(name, problemOf(report, name), 'down', `${TITLES[name]} is back.`);
    return observation.state === 'ok'
      ? observation
      : { ...observation, severity: 'critical', flaps: true };
  });
  if (Object.values(report.services).includes('down')) return services;
  return [
    ...services,
    observe(
      'supervisor',
      problemOf(report, 'supervisor'),
      report.supervisor.state,
      'The supervisor is running again.',
    ),
    // An outage that only the worker processes see. Until it ends, no loop starts or is overdue.
    observe(
      'preflight',
      problemOf(report, 'preflight'),
      'waiting',
      'The preflights wait no longer.',
    ),
    // An upgrade shows these for a moment, so each must be seen twice.
    ...(
      [
        [STALLED, 'stalled-workflows', 'stalled', 'No workflow is stalled.'],
        [COPY, 'loop-copies', 'running', 'No loop has a second copy.'],
        ['older-worker', 'older-worker', 'waiting', 'The older workers have stopped.'],
      ] as const
    ).map(([prefix, subject, state, fine]) => {
      const problem = report.problems.find((each) => each.subject.startsWith(prefix));
      return { ...observe(subject, problem, state, fine), flaps: problem !== undefined };
    }),
    ...BACKGROUND_TASKS.map((name) =>
      observe(name, problemOf(report, name), 'failing', `${TITLES[name]} works again.`),
    ),
    ...byWorker(report, 'failing', () => true).map(([worker, problem]) =>
      observe(`overdue:${worker}`, problem, 'overdue', `${worker} is no longer overdue.`),
    ),
  ];
}

/** These go through the queue, which also keeps several servers from each sending them. */
export function queuedObservations(
  report: HealthReport,
  {
    troubles,
    recentlyDead = 0,
    recentlyLost = 0,
  }: Pick<Sightings, 'troubles'> & { recentlyDead?: number; recentlyLost?: number },
): Observation[] {
  return [
    ...byWorker(report, 'degraded', ({ state }) => state !== 'unknown' && state !== 'overdue').map(
      ([worker, problem]) =>
        observe(`failing:${worker}`, problem, 'failing', `${worker} is no longer failing.`),
    ),
    // One failed request may be a flap. Looking at it twice would not make it two.
    ...OUTSIDERS.filter((name) => troubles[name]?.failures !== 1).map((name) =>
      observe(name, problemOf(report, name), 'failing', `${TITLES[name]} is answering again.`),
    ),
    observe(
      'backlog',
      problemOf(report, 'backlog'),
      'growing',
      'Deliveries are applied promptly again.',
    ),
    countedObservation(
      'dead-deliveries',
      recentlyDead,
      'Dead deliveries in the last day',
      'GET /api/v1/deliveries?state=dead',
    ),
    countedObservation(
      'lost-deliveries',
      recentlyLost,
      'Deliveries that could not be recovered in the last day',
      'GET /api/v1/missed-deliveries?state=lost',
    ),
  ];
}
