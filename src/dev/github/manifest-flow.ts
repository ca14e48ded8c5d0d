import { generateKeyPairSync, randomBytes } from 'node:crypto';
import type { Credentials } from './auth.js';
import { NOT_FOUND, refuse, type Reply } from './route.js';
import type { State } from './state.js';
import type { Webhooks } from './webhooks.js';

interface Manifest {
  hook_attributes?: { url?: string };
  redirect_url?: string;
  default_events?: string[];
  default_permissions?: Record<string, string>;
}

const FORM_PATH = /^(\/organizations\/[^/]+)?\/settings\/apps\/new$/;

/** Registers the App from a manifest. Where GitHub asks the user for a name first, this redirects at once. */
export function createManifestFlow(
  settings: Credentials & { prefix: string },
  state: State,
  webhooks: Webhooks,
) {
  const waiting = new Map<string, Manifest>();

  function receive(url: URL, form: string): Reply {
    const manifest = JSON.parse(new URLSearchParams(form).get('manifest') ?? '{}') as Manifest;
    if (!manifest.redirect_url || !manifest.hook_attributes?.url)
      return refuse(422, 'Invalid manifest');
    const code = randomBytes(20).toString('hex');
    waiting.set(code, manifest);
    const query = new URLSearchParams({ code, state: url.searchParams.get('state') ?? '' });
    return refuse(302, 'Found', { location: `${manifest.redirect_url}?${query.toString()}` });
  }

  function convert({ origin }: URL, code: string): Reply {
    const manifest = waiting.get(code);
    if (!manifest) return NOT_FOUND;
    waiting.delete(code);
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const secret = randomBytes(20).toString('hex');
    settings.app = { id: 4711, publicKey };
    Object.assign(state.app, {
      events: manifest.default_events,
      permissions: manifest.default_permissions,
    });
    webhooks.addHook({ url: manifest.hook_attributes?.url, secret });
    const pem = privateKey.export({ type: 'pkcs1', format: 'pem' });
    return {
      status: 201,
      body: { id: 4711, pem, webhook_secret: secret, html_url: `${origin}/apps/simulated` },
    };
  }

  /** Undefined for a request that is no part of it. */
  return (method: string | undefined, url: URL, body: string): Reply | undefined => {
    if (method !== 'POST') return undefined;
    if (FORM_PATH.test(url.pathname)) return receive(url, body);
    const [, code] =
      new RegExp(`^${settings.prefix}/app-manifests/(\\w+)/conversions$`).exec(url.pathname) ?? [];
    return code === undefined ? undefined : convert(url, code);
  };
}
