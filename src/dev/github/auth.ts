import { randomBytes, verify, type KeyObject } from 'node:crypto';
import { HOUR, MINUTE, SECOND } from '../../platform/duration.js';
import { timestamp } from './state.js';

export interface Credentials {
  /** The personal access tokens that are good. Each has a quota of its own. */
  tokens: string[];
  app?: { id: number; publicKey: KeyObject | string };
}

/** What a request for an installation token may narrow it to. */
export interface Narrowing {
  repositories?: string[];
  permissions?: Record<string, string>;
}

/** `name` tells rate limits apart: `anonymous`, `app`, `token 1` or `installation 7`. */
export type Caller = { name: string } & (
  | { kind: 'anonymous' | 'app' | 'token' }
  | ({ kind: 'installation'; installationId: string } & Narrowing)
);

const LONGEST_JWT_MS = 10 * MINUTE;

export function createAuth(credentials: Credentials) {
  const issued = new Map<string, { installationId: string; expiresAtMs: number } & Narrowing>();

  function isAppJwt(jwt: string): boolean {
    const { app } = credentials;
    const [header = '', claims = '', signature = ''] = jwt.split('.');
    const signed = Buffer.from(`${header}.${claims}`);
    if (!app || !verify('RSA-SHA256', signed, app.publicKey, Buffer.from(signature, 'base64url')))
      return false;
    const { iss, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString()) as {
      iss: string | number;
      exp: number;
    };
    const leftMs = exp * SECOND - Date.now();
    return String(iss) === String(app.id) && leftMs > 0 && leftMs <= LONGEST_JWT_MS;
  }

  return {
    /** Undefined for credentials that are wrong or have expired. */
    identify(authorization: string | undefined): Caller | undefined {
      if (authorization === undefined) return { kind: 'anonymous', name: 'anonymous' };
      const token = authorization.replace(/^(bearer|token) /i, '');
      const position = credentials.tokens.indexOf(token) + 1;
      if (position > 0) return { kind: 'token', name: `token ${position}` };
      const grant = issued.get(token);
      if (!grant) return isAppJwt(token) ? { kind: 'app', name: 'app' } : undefined;
      if (grant.expiresAtMs <= Date.now()) return undefined;
      return { kind: 'installation', name: `installation ${grant.installationId}`, ...grant };
    },

    issueToken(installationId: string, narrowing?: Narrowing) {
      const token = `ghs_${randomBytes(30).toString('hex')}`;
      const expiresAtMs = Date.now() + HOUR;
      issued.set(token, { ...narrowing, installationId, expiresAtMs });
      return { token, expires_at: timestamp(expiresAtMs) };
    },

    expireTokens: () => issued.clear(),
  };
}

export type Auth = ReturnType<typeof createAuth>;
