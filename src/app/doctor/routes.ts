import { doctorReport } from '../../contracts/doctor.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { runDoctor } from './doctor.js';

export function doctorRoutes(api: Api, { config, log }: AdminParts): void {
  api.get(
    '/doctor',
    {
      schema: {
        summary:
          'Check the services, the credentials, the hooks and the clock, as the server sees them',
        response: { 200: doctorReport },
      },
    },
    () => runDoctor(config, log),
  );
}
