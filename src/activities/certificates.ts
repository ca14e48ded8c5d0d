import { forgetRemovedTargets, probeTargets } from '../features/certificates/check.js';
import { certificatesSettings } from '../features/certificates/settings.js';
import { resolveTargets } from '../features/certificates/target.js';
import { SECOND } from '../platform/duration.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';

/** Watches TLS endpoints. It sees the chain that this machine is shown, and no revocation. */
export const certificatesWorker = defineWorker({
  name: 'certificates',
  summary: 'probes the certificates of TLS endpoints',
  settings: certificatesSettings,
  hasWork: ({ targets }) => targets.length > 0,
  whenUnplanned: forgetRemovedTargets,
  // No wait follows a target's last attempt. That second in each round is for storing the results,
  // so it is counted even if `retryDelay` is shorter.
  worstCycleMs({ targets, concurrency, attempts, timeout, retryDelay, jitter }) {
    const rounds = Math.max(1, Math.ceil(resolveTargets(targets).length / concurrency));
    return jitter + rounds * attempts * (timeout + Math.max(retryDelay, SECOND));
  },
  createSteps: (services, settings) => ({
    forgetRemovedTargets: ({ log }) => forgetRemovedTargets({ ...services, log }, settings),
    probeTargets: (step) => probeTargets(step, services, settings),
  }),
});

export type CertificatesSteps = StepsOf<typeof certificatesWorker>;
