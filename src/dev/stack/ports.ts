import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { errorCode, UsageError } from '../../platform/errors.js';
import type { Environment } from '../../platform/settings/variables.js';

export const LOOPBACK = '127.0.0.1';

// Below the range that systems give to outgoing connections, one of which could otherwise take a
// service's port while it restarts.
const FIRST_PORT = 10_000;
const LAST_PORT = 32_000;
const MAX_TRIES = 200;

// A port looks free until its service binds it, which can be seconds later.
const reserved = new Set<number>();

/** Why nothing can listen there, such as `EADDRINUSE`, or undefined if something can. */
function listenFailure(port: number, host?: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error) => resolve(errorCode(error) ?? error.message));
    server.listen({ port, host }, () => server.close(() => resolve(undefined)));
  });
}

export async function isPortFree(port: number): Promise<boolean> {
  return (await listenFailure(port, LOOPBACK)) === undefined;
}

/** The first of the preferred loopback ports that is free, or else any free one. */
export async function freePort(...preferred: (number | undefined)[]): Promise<number> {
  for (const port of preferred) {
    if (port !== undefined && (await isPortFree(port))) {
      reserved.add(port);
      return port;
    }
  }
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (reserved.has(port)) continue;
    reserved.add(port);
    if (await isPortFree(port)) return port;
  }
  throw new Error(`No port is free on ${LOOPBACK}. Check that the loopback interface is up.`);
}

/** Says now, and not after the slow part of a start, that Hookwarden could not listen. */
export async function checkListenerPorts(env: Environment): Promise<void> {
  if (env.PORT !== 0 && env.PORT === env.ADMIN_PORT) {
    throw new UsageError(`PORT and ADMIN_PORT are both ${env.PORT}. Set one of them to another.`);
  }
  const listeners = [
    ['PORT', 'HOST'],
    ['ADMIN_PORT', 'ADMIN_HOST'],
  ] as const;
  for (const [port, host] of listeners) {
    reserved.add(env[port]);
    const failure = await listenFailure(env[port], env[host]);
    if (failure === undefined) continue;
    throw new Error(
      failure === 'EADDRINUSE'
        ? `Port ${env[port]} is taken. Free it, or set ${port} to another.`
        : `Cannot listen on port ${env[port]} of ${env[host] ?? 'this machine'} (${failure}). ` +
            `Correct ${port} or ${host}.`,
    );
  }
}
