import { isIP } from 'node:net';
import { rangeMatcher } from './address.js';

/** From `https_proxy`, `http_proxy` and `no_proxy`. */
export interface ProxyVariables {
  https: string | undefined;
  http: string | undefined;
  noProxy: string;
}

const LOOPBACK = 'localhost, 127.0.0.0/8, ::1, 0.0.0.0';

/** As curl reads it, with no scheme too. Undefined if it is no address of an HTTP proxy. */
export function parseProxyUrl(text: string): string | undefined {
  const url = text.includes('://') ? text : `http://${text}`;
  return /^https?:/i.test(url) && URL.canParse(url) ? url : undefined;
}

/**
 * The proxy for a URL, or undefined if it is reached directly.
 * `EnvHttpProxyAgent` of undici knows no ranges such as `10.0.0.0/8`, and cannot be asked which way a URL goes.
 */
export function proxyFor(url: URL, { https, http, noProxy }: ProxyVariables): string | undefined {
  const isHttps = url.protocol === 'https:';
  const host = url.hostname.replace(/^\[|[\].]$/g, '');
  const port = url.port || (isHttps ? '443' : '80');
  const entries = `${LOOPBACK},${noProxy}`.toLowerCase().split(/[\s,]+/);
  if (entries.some((entry) => entry !== '' && covers(entry, host, port))) return undefined;
  return isHttps ? https : http;
}

/** An entry is `*`, a domain with its subdomains, an address or a range. All but a range may have a port. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort = port] =
    /^\[?(.+?)\]?(?::(\d+))?$/.exec(isIP(entry) ? '' : entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host) !== 0) return rangeMatcher([name])(host);
  return `.${host}`.endsWith(`.${name.replace(/^\*?\./, '')}`);
}
