import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { finished } from 'node:stream/promises';
import { withTimeout } from '../deadline.js';
import { SECOND } from '../duration.js';
import { ClassedError } from '../errors.js';
import { VERSION } from '../package.js';

export interface Post {
  body: string | Uint8Array;
  /** The content type is JSON and the user agent is ours, unless these say otherwise. */
  headers?: Record<string, string>;
  /** It covers the answer's body too. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Without it only the status counts, and a body that breaks off is no failure. */
  maxAnswerBytes?: number;
  /** For many posts to one server. The price is a rare reset, when it closes an idle connection. */
  keepAlive?: boolean;
}

export interface PostAnswer {
  status: number;
  ok: boolean;
  headers: IncomingHttpHeaders;
  /** Empty if it was not asked for, or is too long. */
  text: string;
}

/** The deadline passed. */
export class NoAnswerError extends ClassedError {}

// Many servers close an idle connection after 5 s, and do not say so.
const POOL = { keepAlive: true, timeout: 4 * SECOND };
const PLAIN = { request: http.request, pool: new http.Agent(POOL) };
const SECURE = { request: https.request, pool: new https.Agent(POOL) };

/**
 * One POST to a URL that the user gave. It follows no redirect, which would turn it into a GET that
 * seems to succeed. `fetch` would refuse a login in the URL and ports such as 6000 and 10080, and
 * give up after 300 s whatever the deadline.
 */
export function httpPost(url: string | URL, post: Post): Promise<PostAnswer> {
  return withTimeout(post.timeoutMs, post.signal, (bounded) =>
    exchange(new URL(url), post, bounded).catch((error: unknown) => {
      post.signal?.throwIfAborted();
      if (!bounded.aborted) throw error;
      throw new NoAnswerError('network', (bounded.reason as Error).message);
    }),
  );
}

async function exchange(url: URL, post: Post, signal: AbortSignal): Promise<PostAnswer> {
  const { request, pool } = url.protocol === 'https:' ? SECURE : PLAIN;
  const sending = request(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'user-agent': `hookwarden/${VERSION}`,
      ...post.headers,
    },
    agent: post.keepAlive ? pool : false,
    signal,
  });
  // An error that comes after the headers also ends the body, and is met there.
  sending.on('error', () => undefined).end(post.body);
  const [response] = (await once(sending, 'response', { signal })) as [IncomingMessage];
  const { statusCode: status = 0, headers } = response;
  const text = await readText(response, post.maxAnswerBytes);
  return { status, ok: status >= 200 && status < 300, headers, text };
}

async function readText(response: IncomingMessage, maxBytes?: number): Promise<string> {
  if (maxBytes === undefined) {
    // Reading it frees the connection.
    await finished(response.resume()).catch(() => undefined);
    return '';
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) return '';
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** `answered 404`. A redirect comes with what to do about it. */
export function describeStatus(status: number): string {
  const isRedirect = status >= 300 && status < 400;
  return `answered ${status}${isRedirect ? ', and no redirect is followed. Set the final URL' : ''}`;
}
