import { features } from '../app/features.js';
import { useProxy } from '../platform/http/dispatcher.js';
import { createLogger } from '../platform/log.js';
import type { LoadContext } from '../runtime/command-context.js';
import { loadConfig } from '../runtime/config.js';

export const loadContext: LoadContext = () => {
  const config = loadConfig(features);
  useProxy(config.env.HOOKWARDEN_USE_PROXY ? config.env.proxy : undefined);
  return { config, log: createLogger(config.env.LOG_LEVEL) };
};
