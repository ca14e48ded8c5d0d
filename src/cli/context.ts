import { features } from '../app/features.js';
import { createLogger } from '../platform/log.js';
import type { LoadContext } from '../runtime/command-context.js';
import { loadConfig } from '../runtime/config.js';

export const loadContext: LoadContext = () => {
  const config = loadConfig(features);
  return { config, log: createLogger(config.env.LOG_LEVEL) };
};
