import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { pause, withDeadline } from '../deadline.js';
import { SECOND } from '../duration.js';
import { ClassedError } from '../errors.js';
import type { TemporalOptions } from './options.js';

const CALL_TIMEOUT_MS = 5 * SECOND;

export type Temporal = ReturnType<typeof openTemporal>;

/** Connects on first use. */
export function openTemporal({ namespace, taskQueue, isDirect, ...target }: TemporalOptions) {
  // The SDK retries from a timer, which throws past every handler if the connection has closed.
  // So `close` allows no new retry, and waits for those already planned.
  let closing = false;
  let lastRetryAt = 0;
  const usual = defaultGrpcRetryOptions({ maxIntervalMs: () => SECOND / 2 });
  const retry = makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) => !closing && usual.retryableDecider(attempt, status),
    delayFunction(attempt, status) {
      const delayMs = usual.delayFunction(attempt, status);
      lastRetryAt = Math.max(lastRetryAt, Date.now() + delayMs);
      return delayMs;
    },
  });
  const connection = Connection.lazy({
    ...target,
    interceptors: [retry],
    channelArgs: {
      // gRPC's own backoff grows to two minutes, long after the server is back.
      'grpc.max_reconnect_backoff_ms': SECOND,
      'grpc.enable_http_proxy': Number(!isDirect),
    },
  });
  const client = new Client({ connection, namespace });
  const name = `Temporal at ${target.address}`;
  return {
    client,
    taskQueue,
    /** Makes calls under a deadline. An outage is thrown as a classed error that names the address. */
    async call<T>(work: (client: Client) => Promise<T>, timeoutMs = CALL_TIMEOUT_MS): Promise<T> {
      try {
        const calling = client.withDeadline(Date.now() + timeoutMs, () => work(client));
        // The SDK retries a refused connection on its own, and may overshoot the deadline.
        return await withDeadline(calling, timeoutMs + 100, name);
      } catch (error) {
        throw classed(error, name);
      }
    },
    async close() {
      closing = true;
      await pause(Math.max(0, lastRetryAt + 20 - Date.now()));
      await connection.close();
    },
  };
}

const GRPC = {
  CANCELLED: 1,
  DEADLINE_EXCEEDED: 4,
  NOT_FOUND: 5,
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
} as const;

function grpcCode(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcCode(error.cause) : undefined;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof WorkflowNotFoundError || grpcCode(error) === GRPC.NOT_FOUND;
}

function classed(error: unknown, name: string): unknown {
  switch (grpcCode(error)) {
    case GRPC.UNAVAILABLE:
    case GRPC.DEADLINE_EXCEEDED:
    case GRPC.CANCELLED:
      return new ClassedError('network', `${name} does not answer`);
    case GRPC.RESOURCE_EXHAUSTED:
      return new ClassedError('service', `${name} is overloaded`, { cause: error });
    case GRPC.PERMISSION_DENIED:
    case GRPC.UNAUTHENTICATED:
      return new Error(`${name} refused us. Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE`, {
        cause: error,
      });
    default:
      return error;
  }
}

/** Resolves if the server answers and has our namespace. */
export async function checkNamespace(temporal: Temporal, timeoutMs?: number): Promise<void> {
  const { namespace } = temporal.client.options;
  try {
    await temporal.call(
      ({ workflowService }) => workflowService.describeNamespace({ namespace }),
      timeoutMs,
    );
  } catch (error) {
    if (grpcCode(error) !== GRPC.NOT_FOUND) throw error;
    throw new Error(
      `Temporal has no namespace "${namespace}". Correct TEMPORAL_NAMESPACE, or run \`temporal operator namespace create\``,
      { cause: error },
    );
  }
}

/** The server's version, which a hosted one may leave empty. */
export async function readTemporalVersion(temporal: Temporal, timeoutMs?: number): Promise<string> {
  const info = await temporal.call(
    ({ workflowService }) => workflowService.getSystemInfo({}),
    timeoutMs,
  );
  return info.serverVersion;
}
