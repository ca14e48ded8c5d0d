import { randomBytes, verify, type KeyObject } from 'node:crypto';
import { HOUR, MINUTE, SECOND } from '../../platform/duration.js';
import { timestamp } from './state.js';

export interface Credentials {
  /** The personal access tokens that are good. Each has a quota of its own. */
  tokens: string[];
  app?: { id: number; publicKey: KeyObject | string };
  /** How long a new installation token is refused. */
  newTokenDelayMs?: number;
  /** How far its clock is ahead of ours, when it checks a JWT and in `Date`. */
  clockOffsetMs?: number;
}

/** What a request for an installation token may narrow it to. */
export interface Narrowing {
  repository_ids?: (number | bigint)[];
  permissions?: Record<string, string>;
}

/** `name` tells rate limits apart: `anonymous`, `app`, `token 1` or `installation 7`. */
export type Caller = { name: string } & (
  | { kind: 'anonymous' | 'app' }
  | { kind: 'token'; isFineGrained: boolean }
  | ({ kind: 'installation'; installationId: string } & Narrowing)
);

export interface Unauthorized {
  kind: 'unauthorized';
  name: 'unknown';
  message: string;
}

const BAD_CREDENTIALS: Unauthorized = {
  kind: 'unauthorized',
  name: 'unknown',
  message: 'Bad credentials',
};
const LONGEST_JWT_MS = 10 * MINUTE;

export function createAuth(credentials: Credentials) {
  const issued = new Map<string, { installationId: string; issuedAtMs: number } & Narrowing>();

  function identifyApp(jwt: string): Caller | Unauthorized {
    const { app } = credentials;
    const [header = '', claims = '', signature = ''] = jwt.split('.');
    const signed = Buffer.from(`${header}.${claims}`);
    if (!app || !verify('RSA-SHA256', signed, app.publicKey, Buffer.from(signature, 'base64url')))
      return BAD_CREDENTIALS;
    const { iss, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString()) as {
      iss: string | number;
      exp: number;
    };
    if (String(iss) !== String(app.id)) return BAD_CREDENTIALS;
    const leftMs = exp * SECOND - Date.now() - (credentials.clockOffsetMs ?? 0);
    if (leftMs > 0 && leftMs <= LONGEST_JWT_MS) return { kind: 'app', name: 'app' };
    const fault =
      leftMs > 0
        ? 'is too far in the future'
        : 'must be a numeric value representing the future time at which the assertion expires';
    return { ...BAD_CREDENTIALS, message: `'Expiration time' claim ('exp') ${fault}` };
  }

  return {
    identify(authorization: string | undefined): Caller | Unauthorized {
      if (authorization === undefined) return { kind: 'anonymous', name: 'anonymous' };
      const token = authorization.replace(/^(bearer|token) /i, '');
      const position = credentials.tokens.indexOf(token) + 1;
      if (position > 0)
        return {
          kind: 'token',
          name: `token ${position}`,
          isFineGrained: token.startsWith('github_pat_'),
        };
      const grant = issued.get(token);
      if (!grant) return identifyApp(token);
      const ageMs = Date.now() - grant.issuedAtMs;
      if (ageMs >= HOUR || ageMs < (credentials.newTokenDelayMs ?? 0)) return BAD_CREDENTIALS;
      return { kind: 'installation', name: `installation ${grant.installationId}`, ...grant };
    },

    issueToken(installationId: string, narrowing?: Narrowing) {
      const token = `ghs_${randomBytes(30).toString('hex')}`;
      issued.set(token, { ...narrowing, installationId, issuedAtMs: Date.now() });
      return { token, expires_at: timestamp(Date.now() + HOUR) };
    },

    expireTokens: () => issued.clear(),
  };
}

export type Auth = ReturnType<typeof createAuth>;
