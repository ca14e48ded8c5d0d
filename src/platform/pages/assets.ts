import { createHash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { REFRESH_SCRIPT } from './refresh-script.js';
import { CONTENT_STYLE } from './style-content.js';
import { FRAME_STYLE } from './style-frame.js';

function asset(name: string, type: string, text: string) {
  const digest = createHash('sha256').update(text).digest('hex').slice(0, 10);
  return { name, digest, type, text };
}

export const STYLE = asset('style.css', 'text/css; charset=utf-8', FRAME_STYLE + CONTENT_STYLE);

export const SCRIPT = asset('refresh.js', 'text/javascript; charset=utf-8', REFRESH_SCRIPT);

export const ICON = asset(
  'icon.svg',
  'image/svg+xml',
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
  <path d="M16 1 29 5v11c0 7-5 12-13 15C8 28 3 23 3 16V5z" fill="#3b5bdb"/>
  <path d="M19.5 8v10.5a4 4 0 0 1-8 0V16l2.5 2" fill="none" stroke="#fff" stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/>
</svg>`,
);

/** They need no login, since its page uses them. A page asks for them by digest. */
export function assetRoutes(app: FastifyInstance): void {
  for (const { name, digest, type, text } of [STYLE, SCRIPT, ICON]) {
    app.get<{ Querystring: { v?: string } }>(`/${name}`, ({ query }, reply) => {
      // During an upgrade, a page of one version may reach a server of another.
      if (query.v === digest) void reply.header('cache-control', 'max-age=31536000, immutable');
      return reply.type(type).send(text);
    });
  }
}
