import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { describeError, errorCode } from '../errors.js';
import { localUrl } from './local-url.js';

/** Listens, on every interface if there is no host, and returns a URL that reaches the listener. */
export async function listen(
  app: FastifyInstance,
  variable: 'PORT' | 'ADMIN_PORT',
  host: string | undefined,
  port: number,
): Promise<string> {
  try {
    await app.listen({ host: host ?? '::', port }).catch((error: unknown) => {
      const noIpv6 = ['EAFNOSUPPORT', 'EADDRNOTAVAIL'].includes(errorCode(error) ?? '');
      if (host !== undefined || !noIpv6) throw error;
      return app.listen({ host: '0.0.0.0', port });
    });
  } catch (cause) {
    const why =
      errorCode(cause) === 'EADDRINUSE' ? 'is taken' : `cannot be used (${describeError(cause)})`;
    // eslint-disable-next-line preserve-caught-error -- the cause would be printed after the fix
    throw new Error(`Port ${port} ${why}. Free it, or set ${variable} to another.`);
  }
  return localUrl(host, (app.server.address() as AddressInfo).port);
}
