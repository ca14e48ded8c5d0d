import { resolve } from 'node:path';
import { features } from '../../src/app/features.js';
import { whenAborted } from '../../src/platform/deadline.js';
import { createLogger } from '../../src/platform/log.js';
import { loadConfig } from '../../src/runtime/config.js';
import { serve } from '../../src/serve.js';
import { startServer } from '../../src/server.js';
import { readLogs } from './process.js';
import { onFinished } from './services.js';

const COMMANDS = {
  serve: (config, log, signal) => serve(config, log, { signal }),
  async server(config, log, signal) {
    const server = await startServer(config, log);
    await whenAborted(signal);
    await server.close();
  },
  async worker(config, log, signal) {
    const { runWorker } = await import('../../src/worker.js');
    await runWorker(config, log, { signal, onFatal: (reason) => log.error(reason) });
  },
};

/** The configuration that a process in this folder, with these variables, would have. */
export function configIn(folder, env) {
  const paths = { HOOKWARDEN_CONFIG: 'hookwarden.yaml', RELAY_SOCKET: env.RELAY_SOCKET };
  const absolute = Object.entries(paths).map(([name, path]) => [
    name,
    path && resolve(folder, path),
  ]);
  const set = [...Object.entries(env), ...absolute].filter(([, value]) => value);
  return loadConfig(
    features,
    new Map(set.map(([name, value]) => [name, { value, origin: 'environment' }])),
  );
}

/** Runs what a command would, inside this process. `stop` drains it, as does the end of the test. */
export function runInside(command, folder, env) {
  const config = configIn(folder, env);
  const output = { stderr: '' };
  const log = createLogger(config.env.LOG_LEVEL, { write: (line) => (output.stderr += line) });
  const controller = new AbortController();
  const ended = COMMANDS[command](config, log, controller.signal).catch((err) =>
    log.fatal({ err }),
  );
  const stop = () => {
    controller.abort();
    return ended;
  };
  onFinished(stop);
  return { output, stop, ...readLogs(output) };
}
