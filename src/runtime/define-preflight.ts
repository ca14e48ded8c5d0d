import type { Services } from './services.js';

/** A check that must pass before a new loop starts. It throws an outage to be tried again. */
export interface PreflightDefinition {
  name: string;
  /** With `repository`, it is planned for each one in the settings, and checks them side by side. */
  scope: 'global' | 'repository';
  check(services: Services, repositories: string[], signal: AbortSignal): Promise<void>;
}
