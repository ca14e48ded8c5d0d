import { readFileSync } from 'node:fs';
import { describeError, UsageError } from '../errors.js';
import { proxyFor } from '../http/proxy-rules.js';
import { requireVariables, type Environment } from '../settings/variables.js';

export interface TemporalOptions {
  address: string;
  namespace: string;
  taskQueue: string;
  apiKey?: string;
  /** It is on loopback or in `no_proxy`. Otherwise the client follows `https_proxy` by itself. */
  isDirect?: boolean;
  /** For the worker's connection, which reads no variable. */
  proxy?: {
    type: 'http-connect';
    targetHost: string;
    basicAuth?: { username: string; password: string };
  };
  tls?:
    | boolean
    | {
        serverNameOverride?: string;
        serverRootCACertificate?: Uint8Array;
        clientCertPair?: { crt: Uint8Array; key: Uint8Array };
      };
}

/** The TLS variables have the names that the `temporal` CLI reads, so one `.env` serves both. */
export function temporalOptions(environment: Environment): TemporalOptions {
  const env = requireVariables(environment, 'TEMPORAL_ADDRESS');
  const pem = (name: 'SERVER_CA_CERT' | 'CLIENT_CERT' | 'CLIENT_KEY') => {
    const data = env[`TEMPORAL_TLS_${name}_DATA`];
    const path = env[`TEMPORAL_TLS_${name}_PATH`];
    if (data !== undefined) return Buffer.from(data);
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch (error) {
      throw new UsageError(`TEMPORAL_TLS_${name}_PATH cannot be read: ${describeError(error)}.`);
    }
  };
  const [ca, crt, key] = [pem('SERVER_CA_CERT'), pem('CLIENT_CERT'), pem('CLIENT_KEY')];
  if (!crt !== !key) {
    throw new UsageError(
      'A Temporal client certificate needs its key. Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.',
    );
  }
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME;
  const detailed = env.TEMPORAL_TLS !== false && Boolean(ca ?? crt ?? serverNameOverride);
  return {
    address: env.TEMPORAL_ADDRESS,
    ...proxyOptions(env.TEMPORAL_ADDRESS, env),
    namespace: env.TEMPORAL_NAMESPACE,
    taskQueue: env.TEMPORAL_TASK_QUEUE,
    apiKey: env.TEMPORAL_API_KEY,
    tls: detailed
      ? {
          serverNameOverride,
          serverRootCACertificate: ca,
          clientCertPair: crt && key && { crt, key },
        }
      : env.TEMPORAL_TLS,
  };
}

function proxyOptions(
  address: string,
  env: Environment,
): Pick<TemporalOptions, 'isDirect' | 'proxy'> {
  const target = new URL(`https://${address}`);
  const { https, http, noProxy = '' } = env.proxy ?? {};
  const found = proxyFor(target, { https: https ?? http ?? '', http, noProxy });
  if (!found || !env.HOOKWARDEN_USE_PROXY) return { isDirect: found === undefined };
  const { hostname, port, username, password } = new URL(found);
  const basicAuth = {
    username: decodeURIComponent(username),
    password: decodeURIComponent(password),
  };
  return {
    proxy: {
      type: 'http-connect',
      targetHost: `${hostname}:${port || 80}`,
      ...(username && { basicAuth }),
    },
  };
}
