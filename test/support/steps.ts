import { randomUUID } from 'node:crypto';
import { findWorker } from '../../src/app/workers.js';
import { createLogger } from '../../src/platform/log.js';
import { settingsOf } from '../../src/runtime/config.js';
import { recordRunStart } from '../../src/runtime/runs/store.js';
import { openServices } from '../../src/runtime/services.js';
import { configIn } from './inside.js';
import { createFolder } from './process.js';
import { createDatabase, createVhost, freePort, onFinished } from './services.js';

/**
 * A worker's real steps on a database of their own, called without Temporal, which is the cheap way
 * to test what they do. `call('stepName', ...args)` is one attempt in a new run, and `run()` gives
 * a run whose `call`s share its id, as the retries of an activity do. There is a broker only with
 * `broker: true`.
 */
export async function openSteps(worker, { settings = {}, env = {}, broker = false } = {}) {
  const variables = {
    DATABASE_URL: await createDatabase(),
    AMQP_URL: broker ? await createVhost() : `amqp://127.0.0.1:${await freePort()}`,
    ...env,
  };
  const config = configIn(createFolder({ 'hookwarden.yaml': JSON.stringify(settings) }), variables);
  const log = createLogger('silent');
  const services = openServices(config, log);
  onFinished(() => services.close());
  const stepsOf = (name) =>
    findWorker(name).createSteps(services, settingsOf(config, findWorker(name)));

  function run({
    name = worker,
    dryRun = false,
    repository = null,
    signal = new AbortController().signal,
  } = {}) {
    const runId = randomUUID();
    const startedAt = new Date().toISOString();
    const own = {
      runId,
      worker: name,
      repository,
      trigger: 'once',
      dryRun,
      workflowId: runId,
      startedAt,
    };
    const progress = new Map();
    async function attempt(signal, step, ...args) {
      await recordRunStart(services.db, own);
      const saveProgress = (value) => progress.set(step, structuredClone(value));
      return stepsOf(name)[step](
        { run: own, log, signal, savedProgress: progress.get(step), saveProgress },
        ...args,
      );
    }
    const call = (...args) => attempt(signal, ...args);
    // As after a takeover: the run's progress, and a signal that has not aborted.
    const retry = (...args) => attempt(new AbortController().signal, ...args);
    return { ...own, call, retry };
  }
  return { ...services, variables, run, call: (step, ...args) => run().call(step, ...args) };
}
