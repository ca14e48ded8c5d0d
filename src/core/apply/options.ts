import type { Config } from '../../runtime/config.js';
import { hooksOf } from '../feature.js';

export function applyOptions(config: Config) {
  const { botLogins, intake } = config.settings;
  return {
    botLogins,
    hooks: hooksOf(config),
    maxBodyValues: intake.maxBodyValues,
  };
}
