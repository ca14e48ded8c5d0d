import { BlockList, isIP } from 'node:net';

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
