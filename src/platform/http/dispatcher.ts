import type { Dispatcher } from 'undici';
import { SECOND } from '../duration.js';
import { proxyFor, type ProxyVariables } from './proxy-rules.js';

// Each request has its own deadline. Many servers close an idle connection after 5 s, and do not say so.
const POOL = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 4 * SECOND };

let variables: ProxyVariables | undefined;
const dispatchers = new Map<string, Promise<Dispatcher>>();

/** For every outside HTTP call of this process. With undefined, all go directly. */
export function useProxy(proxy: ProxyVariables | undefined): void {
  variables = proxy;
  dispatchers.clear();
}

/** The connections for a URL. `undici` is loaded on first use, since most commands need none. */
export function dispatcherFor(url: URL): Promise<Dispatcher> {
  const key = variables ? url.origin : '';
  const known = dispatchers.get(key);
  if (known) return known;
  const uri = variables && proxyFor(url, variables);
  const created = import('undici').then(({ Agent, ProxyAgent }) =>
    // Most proxies refuse a tunnel to any port but 443, so plain HTTP goes without one.
    uri ? new ProxyAgent({ ...POOL, uri, proxyTunnel: false }) : new Agent(POOL),
  );
  dispatchers.set(key, created);
  return created;
}

/** `fetch`, through the proxy if one is in use. */
export async function outsideFetch(url: string, init: RequestInit): Promise<Response> {
  const dispatcher = variables && (await dispatcherFor(new URL(url)));
  return fetch(url, { ...init, dispatcher } as RequestInit);
}
