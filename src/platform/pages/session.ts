import { randomUUID, scryptSync } from 'node:crypto';
import { sign, unsign, type CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HOUR, MINUTE, SECOND } from '../duration.js';
import { bearsToken } from '../http/admin-token.js';
import { ROOT } from './paths.js';

export const SESSION_MS = 12 * HOUR;
const MAX_NOTICE_CHARS = 300;

export type Sessions = ReturnType<typeof createSessions>;

export function cookieOptions({ headers }: FastifyRequest): CookieSerializeOptions {
  // TLS ends at a proxy, so only the browser can tell us of it.
  const secure = headers.origin?.startsWith('https:') ?? false;
  return { path: ROOT, httpOnly: true, sameSite: 'lax', secure };
}

/**
 * A session is a signed cookie and nothing else, so it holds on every server that has the token,
 * also while PostgreSQL is down, and on none once the token changes.
 */
export function createSessions(token: string | undefined) {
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

  return {
    start: (reply: FastifyReply) => write(reply, 'session', randomUUID(), SESSION_MS),
    end: (reply: FastifyReply) => clear(reply, 'session'),

    /** What the visitor's forms must send back. Undefined for one who is not logged in. */
    csrfOf: (request: FastifyRequest): string | undefined =>
      read(request, 'session') ?? (bearsToken(request, token) ? sign('bearer', key()) : undefined),

    /** For the page after a form. In the address, anyone could make a link that shows one. */
    leaveNotice: (reply: FastifyReply, text: string) =>
      write(reply, 'notice', text.slice(0, MAX_NOTICE_CHARS), MINUTE),

    takeNotice(reply: FastifyReply): string | undefined {
      const text = read(reply.request, 'notice');
      if (text !== undefined) clear(reply, 'notice');
      return text;
    },
  };
}
