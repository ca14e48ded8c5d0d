import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import proxyAddr from '@fastify/proxy-addr';

/** Stands for a sender whose address cannot be read. No range of GitHub's covers it. */
const UNKNOWN_ADDRESS = '0.0.0.0';

/** An IPv4 client of an IPv6 listener shows as `::ffff:a.b.c.d`, and a proxy may add a port. */
function plainAddress(address: string | undefined): string {
  const plain = (address ?? '')
    .replace(/^\[(.*)\](:\d+)?$/, '$1')
    .replace(/^(?:::ffff:)?([\d.]+)(:\d+)?$/i, '$1')
    .replace(/%.*/, '');
  return isIP(plain) === 0 ? UNKNOWN_ADDRESS : plain;
}

/**
 * The first address, from our side, that is not a trusted proxy. Whatever stands further left in
 * `X-Forwarded-For` was written by someone whom we do not trust.
 */
export function senderAddress(
  request: IncomingMessage,
  isTrusted: (address: string) => boolean,
): string {
  return plainAddress(proxyAddr(request, (hop) => isTrusted(plainAddress(hop))));
}
