import { ClassedError, classifyError, isOutage } from '../../platform/errors.js';
import { joinErrors } from '../../platform/hedge.js';
import { readSchema } from '../../platform/postgres/migrate.js';
import { openBrokerConnection } from '../../platform/rabbitmq/connection.js';
import { QUEUES, REPLACEMENT_QUEUE } from '../../platform/rabbitmq/queues.js';
import type { PreflightDefinition } from '../define-worker.js';
import type { Services } from '../services.js';

export const servicePreflights: PreflightDefinition[] = [
  { name: 'database', scope: 'global', check: checkDatabase },
  { name: 'broker', scope: 'global', check: checkBrokers },
];

async function checkDatabase({ db }: Services) {
  const { pending } = await readSchema(db).catch((error: unknown) => {
    throw withFix(error, 'Check the user, the password and the database in DATABASE_URL.');
  });
  if (pending.length > 0) {
    throw new Error(
      `The database lacks the migrations ${pending.join(', ')}. Run \`hookwarden migrate\`, or use \`hookwarden serve\`, which migrates.`,
    );
  }
}

/** One broker that answers is enough, but one that refuses us is a mistake in the settings. */
async function checkBrokers({ config }: Services) {
  const outcomes = await Promise.allSettled(
    config.env.AMQP_URL.map(async (url) => (await openBrokerConnection(url)).close()),
  );
  const errors = outcomes.flatMap((outcome) =>
    outcome.status === 'rejected' ? [outcome.reason as unknown] : [],
  );
  const refusals = errors.filter((error) => !isOutage(classifyError(error).errorClass));
  if (refusals.length > 0) {
    throw withFix(
      joinErrors(refusals),
      `Check the user, the password and the vhost in AMQP_URL. If another program declared one of the queues ${[...QUEUES, REPLACEMENT_QUEUE].join(', ')}, delete it or use a vhost of Hookwarden's own.`,
    );
  }
  if (errors.length === outcomes.length) throw joinErrors(errors);
}

function withFix(error: unknown, fix: string): unknown {
  const { errorClass, message } = classifyError(error);
  return errorClass === 'unknown' ? new ClassedError(errorClass, `${message}. ${fix}`) : error;
}
