import { raiseAlerts, withdrawAlerts } from '../../core/alerts/raise.js';
import type { Observation } from '../../core/alerts/rules/alert.js';
import type { Services } from '../../runtime/services.js';
import { historyOf, noExecutor } from './rules/project.js';
import type { SchedulerSettings } from './settings.js';
import { listHosts } from './store/hosts.js';
import { listJobsToAlertOn, markAlerted } from './store/jobs.js';
import { findProject, listRemovedProjects } from './store/registry.js';

// Alerts follow from what is stored, so a crash between a result and its alert only delays the alert.

type Alerting = Pick<Services, 'db' | 'config' | 'log'>;

const PROJECT = 'project:';
const EXECUTOR = 'executor:';

/** Only a project's schedule run calls this, so that an older result cannot overwrite a newer one. */
export async function alertOnSchedule({ db, config, log }: Alerting, id: string): Promise<void> {
  const project = await findProject(db, 'id', id);
  if (!project) return;
  const { name, problem, tasks } = project;
  const prefix = `${PROJECT}${name}:task:`;
  const ofTasks = tasks.flatMap(({ id: task }): Observation[] => {
    const failure = historyOf(project, task)?.failure;
    if (failure === undefined) return [];
    const text =
      failure === null
        ? 'It succeeded.'
        : `It ${failure}. See \`hookwarden schedule logs ${name} ${task}\`.`;
    return [{ subject: prefix + task, state: failure === null ? 'ok' : 'failed', text }];
  });
  const ofFile = {
    subject: `${PROJECT}${name}:file`,
    state: problem === null ? 'ok' : 'broken',
    text: problem ?? 'Its schedule can be read.',
  };
  await raiseAlerts(db, config.settings.alerts, log, [ofFile, ...ofTasks]);
  // A broken file does not say which tasks there are.
  if (problem !== null) return;
  const watched = ofTasks.map(({ subject }) => subject);
  await withdrawAlerts(db, config.settings.alerts, log, { prefix, watched });
}

export async function alertOnJobs(
  { db, config, log }: Alerting,
  settings: SchedulerSettings,
): Promise<void> {
  const jobs = await listJobsToAlertOn(db);
  if (jobs.length === 0) return;
  const observations = jobs.map(({ project, id, type, state, attempts, lastError }) => ({
    subject: `${PROJECT}${project}:job:${id}`,
    state: state === 'done' ? 'ok' : 'failed',
    text:
      state === 'done'
        ? `The ${type} job is done.`
        : `The ${type} job failed for good: attempt ${attempts} ${lastError ?? 'failed'}. \`hookwarden project job retry\` queues it again.`,
    nextInMs: state === 'done' ? 0 : settings.jobs.retention,
  }));
  await raiseAlerts(db, config.settings.alerts, log, observations);
  for (const job of jobs) await markAlerted(db, job);
}

/** Raises the alerts that an executor cannot raise itself. Returns how many hosts have no executor. */
export async function alertOnProjects(
  alerting: Alerting,
  settings: SchedulerSettings,
  tick: string,
): Promise<number> {
  const { db, config, log } = alerting;
  const { alerts } = config.settings;
  const hosts = await listHosts(db);
  const observations = hosts.map(({ host, served }) => ({
    subject: EXECUTOR + host,
    state: served ? 'ok' : 'missing',
    text: served ? 'Its executor answers.' : noExecutor(host),
    // One tick may fall into a restart.
    flaps: !served,
    observationId: tick,
  }));
  await raiseAlerts(db, alerts, log, observations);
  const watched = observations.map(({ subject }) => subject);
  await withdrawAlerts(db, alerts, log, { prefix: EXECUTOR, watched });
  for (const name of await listRemovedProjects(db, PROJECT)) {
    await withdrawAlerts(db, alerts, log, { prefix: `${PROJECT}${name}:`, watched: [] });
  }
  await alertOnJobs(alerting, settings);
  return hosts.filter(({ served }) => !served).length;
}
