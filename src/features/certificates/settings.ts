import { z } from 'zod';
import { age, count, duration, loopFields, section } from '../../platform/settings/fields.js';
import { suggest } from '../../platform/text/suggest.js';
import { isHostName, parseAddress, readCaFile } from './target.js';

const MAX_TARGETS = 1000;
const ADDRESS_RULE =
  'must be host:port or an https URL with no login, such as example.com:443 or "[::1]:8443"';
const ADDRESS_KEYS = ['target', 'url', 'host'] as const;

const text = z.string().optional();
const fields = {
  target: text.describe('host:port or an https URL. It may also stand alone, as the whole item.'),
  url: text.describe('Another name for `target`.'),
  host: text.describe('Another name for `target`.'),
  serverName: text.describe('The name to ask for and to check, if it is not the host.'),
  caFile: text.describe("A PEM file of the CAs to trust, in place of Node's."),
};

// Checked by hand: of a union that fails, zod can say only that no branch fits.
const target = z
  .union([z.string(), z.looseObject(fields)], `${ADDRESS_RULE}, or { target, serverName, caFile }`)
  .superRefine((entry, context) => {
    const refuse = (message: string, ...path: string[]) =>
      context.addIssue({ code: 'custom', message, path });
    if (typeof entry === 'string') {
      if (!parseAddress(entry)) refuse(ADDRESS_RULE);
      return;
    }
    for (const key of Object.keys(entry).filter((name) => !Object.hasOwn(fields, name))) {
      const hint =
        key === 'port' ? 'Write the target as host:port' : suggest(key, Object.keys(fields));
      refuse(`is not a known key. ${hint.replace(/\.$/, '')}`, key);
    }
    const [key, ...others] = ADDRESS_KEYS.filter((name) => entry[name] !== undefined);
    if (key === undefined || others.length > 0) refuse('must have one of target, url and host');
    else if (!parseAddress(entry[key] ?? '')) refuse(ADDRESS_RULE, key);
    if (entry.serverName !== undefined && !isHostName(entry.serverName)) {
      refuse('must be a host name, with no port, and not an address', 'serverName');
    }
    const ca = entry.caFile === undefined ? undefined : readCaFile(entry.caFile);
    if (ca && 'problem' in ca) refuse(ca.problem, 'caFile');
  });

export const certificatesSettings = section({
  ...loopFields('5m'),
  targets: z
    .array(target, 'must be a list, such as [example.com:443]')
    .max(MAX_TARGETS, `must have at most ${MAX_TARGETS} entries`)
    .default([])
    .describe('The TLS endpoints to watch. With none, no loop starts.'),
  concurrency: count(10, { max: 200 }).describe('Probes at a time.'),
  timeout: duration('10s').describe('For the look-up, the connect and the handshake together.'),
  attempts: count(3, { max: 10 }).describe('How often an unreachable target is tried in a cycle.'),
  retryDelay: duration('1s', { minMs: 0 }).describe('The wait between those tries.'),
  jitter: duration('10s', { minMs: 0 }).describe('Each target first waits up to this long.'),
  warningBefore: age('30d').describe('A chain that expires sooner than this is a warning.'),
  criticalBefore: age('7d').describe('A chain that expires sooner than this is critical.'),
});

export type CertificatesSettings = z.infer<typeof certificatesSettings>;

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    certificates: CertificatesSettings;
  }
}
