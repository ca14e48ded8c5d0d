import { UsageError } from '../../platform/errors.js';
import { LOCAL_DIRECTORY, LOCAL_ENVIRONMENT_FILE } from '../../platform/settings/environment.js';
import type { Environment } from '../../platform/settings/variables.js';
import { temporalOptions } from '../../platform/temporal/options.js';
import { writePrivateFile } from '../../platform/private-files.js';
import type { Stack, StackPlan } from './stack.js';
import type { StackState } from './stack-directory.js';

const HEADER =
  '# Rewritten by each `hookwarden up`. To change a value, set it in .env, which wins.';

/** Each service that the user gave no address for. */
export function planStack(own: Environment): StackPlan {
  if (own.TEMPORAL_ADDRESS === undefined) refuseTemporalCredentials(own);
  else temporalOptions(own);
  return {
    ...(own.DATABASE_URL === undefined && { postgres: {} }),
    ...(own.AMQP_URL === undefined && { rabbitmq: {} }),
    ...(own.TEMPORAL_ADDRESS === undefined && {
      temporal: { namespace: own.TEMPORAL_NAMESPACE, usualPorts: true },
    }),
  };
}

/** Records how to reach this stack. A secret or a password that the user set is not copied. */
export function writeLocalEnvironment(own: Environment, stack: Stack, state: StackState): void {
  const generated = (name: 'GITHUB_WEBHOOK_SECRET' | 'ADMIN_TOKEN') =>
    own[name] === undefined ? state.secret(name) : undefined;
  const variables = {
    GITHUB_WEBHOOK_SECRET: generated('GITHUB_WEBHOOK_SECRET'),
    ADMIN_TOKEN: generated('ADMIN_TOKEN'),
    HOST: own.HOST,
    PORT: own.PORT,
    ADMIN_HOST: own.ADMIN_HOST,
    ADMIN_PORT: own.ADMIN_PORT,
    // Relative, because a socket's path can be at most 107 bytes long.
    RELAY_SOCKET: own.RELAY_SOCKET === undefined ? `${LOCAL_DIRECTORY}/relay.sock` : undefined,
    DATABASE_URL: stack.postgres?.url,
    AMQP_URL: stack.rabbitmq?.url,
    TEMPORAL_ADDRESS: stack.temporal?.address,
    TEMPORAL_UI_URL: stack.temporal?.uiUrl,
    TEMPORAL_NAMESPACE: own.TEMPORAL_NAMESPACE,
    TEMPORAL_TASK_QUEUE: own.TEMPORAL_TASK_QUEUE,
  };
  const lines = Object.entries(variables).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${quoteIfNeeded(String(value))}`,
  );
  writePrivateFile(LOCAL_ENVIRONMENT_FILE, `${[HEADER, ...lines].join('\n')}\n`);
}

function quoteIfNeeded(value: string) {
  return /^[\w./:@-]+$/.test(value) ? value : JSON.stringify(value);
}

/** Any of them turns TLS on, and the loops would then wait for ever on a server that has none. */
function refuseTemporalCredentials(own: Environment) {
  const { tls, apiKey } = temporalOptions({ ...own, TEMPORAL_ADDRESS: 'localhost' });
  if (!(tls ?? apiKey)) return;
  throw new UsageError(
    'TEMPORAL_API_KEY or a TEMPORAL_TLS variable is set, but the local Temporal has no TLS. ' +
      'Set TEMPORAL_ADDRESS too, or unset them.',
  );
}
