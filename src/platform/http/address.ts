import type { IncomingMessage } from 'node:http';
import { BlockList, isIP } from 'node:net';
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

function parseRange(range: string) {
  const [, address = '', prefix] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
  const bits = isIP(address) === 4 ? 32 : 128;
  const length = Number(prefix ?? bits);
  return isIP(address) !== 0 && length <= bits ? { address, length } : undefined;
}

/** An address, or a range such as `10.0.0.0/8`. */
export function isRange(range: unknown): range is string {
  return typeof range === 'string' && parseRange(range) !== undefined;
}

const family = (address: string) => (isIP(address) === 4 ? 'ipv4' : 'ipv6');

export function rangeMatcher(ranges: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const { address, length } of ranges.flatMap((range) => parseRange(range) ?? [])) {
    list.addSubnet(address, length, family(address));
  }
  return (address) => list.check(address, family(address));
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
