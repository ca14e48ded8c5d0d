import { isOlder } from '../../../platform/text/version.js';
import { TITLES, type ServiceName } from '../../../runtime/health/report.js';

const OLDEST: Record<ServiceName, { version: string; variable: string }> = {
  postgres: { version: '15', variable: 'DATABASE_URL' },
  rabbitmq: { version: '3.10', variable: 'AMQP_URL' },
  // The first that keeps the summaries and details which the workflows write.
  temporal: { version: '1.25', variable: 'TEMPORAL_ADDRESS' },
};

export function unsupportedVersion(
  service: ServiceName,
  version: string,
): { problem: string; fix: string } | undefined {
  const { version: oldest, variable } = OLDEST[service];
  if (!isOlder(version, oldest)) return undefined;
  return {
    problem: `${TITLES[service]} ${version} is not supported.`,
    fix: `Upgrade it to ${oldest} or later, or point ${variable} at one that is.`,
  };
}
