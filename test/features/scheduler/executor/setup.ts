import { randomUUID } from 'node:crypto';
import { runJobs, runSchedule } from '../../../../src/features/scheduler/executor/project-run.js';
import { createSlots } from '../../../../src/features/scheduler/executor/slots.js';
import { acquireHostLease } from '../../../../src/features/scheduler/store/hosts.js';
import { ofProject, projectRunList } from '../../../../src/features/scheduler/store/runs.js';
import { createPinger } from '../../../../src/platform/healthchecks/pinger.js';
import { HOST } from '../../../support/projects.js';
import { onFinished } from '../../../support/services.js';
import { openSteps } from '../../../support/steps.js';

/** An executor that holds its host's lease, whose runs are called without Temporal. */
export async function openExecutor(scheduler = {}, env = {}) {
  const steps = await openSteps('scheduler', { settings: { workers: { scheduler } }, env });
  const { db, config, log } = steps;
  const settings = config.settings.workers.scheduler;
  const stopping = new AbortController();
  onFinished(() => stopping.abort());
  const executor = {
    db,
    config,
    log,
    settings,
    host: HOST,
    executorId: randomUUID(),
    withSlot: createSlots(settings.maxConcurrency),
    pinger: createPinger(10_000, log),
    shutdown: stopping.signal,
  };
  await acquireHostLease(db, executor, { leaseMs: 600_000, mayTakeOver: true, selectors: {} });
  const calling =
    (run) =>
    ({ id }, overrides = {}) =>
      run(
        { ...executor, ...overrides },
        {
          projectId: id,
          dispatchId: randomUUID(),
          tickAt: new Date().toISOString(),
          cancel: new AbortController().signal,
        },
      );
  return {
    ...steps,
    executor,
    schedule: calling(runSchedule),
    jobs: calling(runJobs),
    runsOf: async ({ id }) =>
      (await projectRunList.page(db, { limit: 100 }, ofProject(id))).items.reverse(),
    async firing() {
      const rows = await db.query(`SELECT subject, detail FROM alert_subjects WHERE state <> 'ok'`);
      return Object.fromEntries(rows.map(({ subject, detail }) => [subject, detail]));
    },
  };
}
