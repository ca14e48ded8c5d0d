import { readVariables } from '../../platform/settings/environment.js';
import type { TemporalOptions } from '../../platform/temporal/options.js';
import {
  connect as connectToApi,
  type ConnectOptions as ApiOptions,
  type Hookwarden as Api,
} from '../../sdk/client.js';
import type { Loops } from './loops.js';

/** Whatever is left out comes from the environment, `.env` or the local stack, as for the CLI. */
export interface ConnectOptions extends Partial<TemporalOptions>, ApiOptions {}

export type Hookwarden = Loops & Api;

/**
 * A client for the loops and the admin API. Each is reached, and its settings checked, on first
 * use, so a program needs only those of the one that it uses. Every call has a deadline.
 */
export async function connect(options: ConnectOptions = {}): Promise<Hookwarden> {
  const { adminUrl, adminToken, botToken, adminTimeoutMs, ...temporal } = options;
  const variables = readVariables();
  return {
    ...lazyLoops(({ openLoops }) => openLoops(variables, temporal)),
    ...(await connectToApi({ adminUrl, adminToken, botToken, adminTimeoutMs })),
  };
}

type LoopsModule = typeof import('./loops.js');

/** Temporal's client takes half a second to load, which a bot that only claims is spared. */
function lazyLoops(open: (module: LoopsModule) => Loops): Loops {
  let opening: Promise<Loops> | undefined;
  const forward = <Name extends keyof Loops>(name: Name) =>
    (async (...args: unknown[]) => {
      const loops = await (opening ??= import('./loops.js').then(open));
      return (loops[name] as (...args: unknown[]) => Promise<unknown>)(...args);
    }) as Loops[Name];
  return {
    start: forward('start'),
    trigger: forward('trigger'),
    pause: forward('pause'),
    resume: forward('resume'),
    stop: forward('stop'),
    status: forward('status'),
    run: forward('run'),
    startRun: forward('startRun'),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}
