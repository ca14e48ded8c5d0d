import type { Feature } from '../../core/feature.js';
import { path } from '../../platform/pages/paths.js';
import { certificatesCommand } from './command.js';
import { readCertificates } from './metrics.js';
import { certificatesPage } from './page.js';
import { certificatesRoutes } from './routes.js';

/** Probes TLS endpoints, and alerts before their certificates expire. */
export const certificatesFeature: Feature = {
  routes: [certificatesRoutes],
  pages: [certificatesPage],
  menu: { Certificates: 'certificates' },
  alertPages: { certificate: () => path('certificates') },
  commands: [certificatesCommand],
  metrics: { certificates: ({ db, config }) => readCertificates(db, config) },
};
