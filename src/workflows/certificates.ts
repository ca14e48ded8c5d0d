import type { CertificatesSteps } from '../activities/certificates.js';
import { loop } from './loop.js';

export const certificates = loop<CertificatesSteps>('certificates', async ({ steps }) => {
  await steps.forgetRemovedTargets();
  return { event: 'certificates_checked', ...(await steps.probeTargets()) };
});
