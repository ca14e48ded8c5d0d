import { X509Certificate } from 'node:crypto';
import { isIP, isIPv6 } from 'node:net';
import { describeError } from '../../platform/errors.js';
import { readTextFile } from '../../platform/settings/text-file.js';

/** A target as the settings have it. `url` and `host` are other names for `target`. */
export type WrittenTarget =
  string | Partial<Record<'target' | 'url' | 'host' | 'serverName' | 'caFile', string>>;

export interface Target {
  /** Its key in the table, the metrics and the alerts. It has no URL's path, which may be secret. */
  name: string;
  host: string;
  port: number;
  serverName: string | undefined;
  caFile: string | undefined;
}

export const isHostName = (text: string) =>
  text.length <= 253 && isIP(text) === 0 && /^[\w-]+(\.[\w-]+)*\.?$/.test(text);

/** Takes `host`, `host:port`, `[::1]:port` or an https URL. */
export function parseAddress(written: string): { host: string; port: number } | undefined {
  const text = written.trim();
  if (isIPv6(text)) return undefined; // In `::1:443`, nothing says where the address ends.
  const href = text.includes('://') ? text : `https://${text}`;
  if (/\s/.test(text) || text.endsWith(':') || !URL.canParse(href)) return undefined;
  const { protocol, username, password, hostname, port } = new URL(href);
  const host = hostname.replace(/^\[|\]$/g, '');
  if (protocol !== 'https:' || username + password !== '' || port === '0') return undefined;
  // A scheme with a slash missing would otherwise pass for a host.
  if (/^https?:\/(?!\/)/i.test(text) || !(isIP(host) !== 0 || isHostName(host))) return undefined;
  return { host, port: Number(port || 443) };
}

/** The distinct targets of checked settings. Two URLs on one host and port are one target. */
export function resolveTargets(written: readonly WrittenTarget[]): Target[] {
  const targets = new Map<string, Target>();
  for (const entry of written) {
    const { target, url, host, serverName, caFile } =
      typeof entry === 'string' ? { target: entry } : entry;
    const address = parseAddress(target ?? url ?? host ?? '');
    if (address === undefined) continue;
    let name = `${isIPv6(address.host) ? `[${address.host}]` : address.host}:${address.port}`;
    if (serverName !== undefined) name += ` (${serverName})`;
    if (targets.has(name) && targets.get(name)?.caFile !== caFile) {
      name += ` (trusting ${caFile ?? 'the default CAs'})`;
    }
    targets.set(name, { name, ...address, serverName, caFile });
  }
  return [...targets.values()];
}

/** Node takes any text for a CA, and would then call every certificate untrusted. */
export function readCaFile(path: string): { pem: string } | { problem: string } {
  let pem: string | undefined;
  try {
    pem = readTextFile(path);
  } catch (error) {
    return { problem: `must be a readable PEM file. ${describeError(error).replace(/\.$/, '')}` };
  }
  if (pem === undefined) return { problem: `names ${path}, which does not exist` };
  try {
    new X509Certificate(pem);
    return { pem };
  } catch {
    return { problem: `names ${path}, which holds no PEM certificate` };
  }
}
