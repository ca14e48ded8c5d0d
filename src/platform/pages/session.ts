import { randomUUID, scryptSync } from 'node:crypto';
import { sign, unsign, type CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HOUR, MINUTE, SECOND } from '../duration.js';
import { bearsToken } from '../http/admin-token.js';
import { storableText } from '../text/safe-text.js';
import { ROOT } from './paths.js';

export const SESSION_MS = 12 * HOUR;
const MAX_NOTICE_CHARS = 400;

/** The sessions that have been ended, on any server. Nothing here throws. */
export interface Logouts {
  has(id: string): boolean;
  add(id: string): Promise<unknown>;
  refresh(): Promise<unknown>;
}

/** What a button did. */
export interface Notice {
  text: string;
  isFailure?: boolean;
}

export type Sessions = ReturnType<typeof createSessions>;

export function cookieOptions({ headers }: FastifyRequest): CookieSerializeOptions {
  // TLS ends at a proxy, so only the browser can tell us of it.
  const secure = headers.origin?.startsWith('https:') ?? false;
  return { path: ROOT, httpOnly: true, sameSite: 'lax', secure };
}

/**
 * A session is a signed cookie, so it holds on every server that has the token,
 * also while PostgreSQL is down, and on none once the token changes.
 */
export function createSessions(token: string | undefined, logouts: Logouts) {
  let derived: Buffer | undefined;
  // Slow on purpose: a cookie must not be a quick way to test guesses at the token.
  const secret = () => (derived ??= scryptSync(token ?? randomUUID(), 'hookwarden dashboard', 40));
  const key = () => secret().subarray(0, 32);
  // Cookies ignore ports. With one name, two systems on a host would log each other out.
  const nameOf = (kind: string) => `hookwarden_${kind}_${secret().toString('hex', 32, 35)}`;

  function write(reply: FastifyReply, kind: string, value: string, lifeMs: number) {
    const options = { ...cookieOptions(reply.request), maxAge: lifeMs / SECOND };
    void reply.setCookie(
      nameOf(kind),
      sign(`${kind} ${Date.now() + lifeMs} ${value}`, key()),
      options,
    );
  }

  function read({ cookies }: FastifyRequest, kind: string): string | undefined {
    const text = unsign(cookies[nameOf(kind)] ?? '', key()).value ?? '';
    const [, signedKind, endMs, value] = /^(\w+) (\d+) (.*)$/s.exec(text) ?? [];
    return signedKind === kind && Date.now() < Number(endMs) ? value : undefined;
  }

  const clear = (reply: FastifyReply, kind: string) =>
    void reply.clearCookie(nameOf(kind), cookieOptions(reply.request));

  function idOf(request: FastifyRequest): string | undefined {
    const id = read(request, 'session');
    return id === undefined || logouts.has(id) ? undefined : id;
  }

  return {
    /** Call it first for each request. */
    refresh: (request: FastifyRequest) => idOf(request) && logouts.refresh(),
    /** A second tab's login goes on with the same session, so that the first tab's forms stay good. */
    start: (reply: FastifyReply) =>
      write(reply, 'session', idOf(reply.request) ?? randomUUID(), SESSION_MS),
    async end(reply: FastifyReply): Promise<void> {
      const id = idOf(reply.request);
      clear(reply, 'session');
      if (id !== undefined) await logouts.add(id);
    },

    /** What the visitor's forms must send back. Undefined for one who is not logged in. */
    csrfOf: (request: FastifyRequest): string | undefined =>
      idOf(request) ?? (bearsToken(request, token) ? sign('bearer', key()) : undefined),

    /** For the page after a form. In the address, anyone could make a link that shows one. */
    leaveNotice: (reply: FastifyReply, { text, isFailure }: Notice) =>
      write(
        reply,
        'notice',
        `${isFailure ? '-' : '+'}${storableText(text.slice(0, MAX_NOTICE_CHARS))}`,
        MINUTE,
      ),
    takeNotice(reply: FastifyReply): Notice | undefined {
      const value = read(reply.request, 'notice');
      if (value === undefined) return undefined;
      clear(reply, 'notice');
      return { text: value.slice(1), isFailure: value.startsWith('-') };
    },
  };
}
