import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { describeDuration } from '../duration.js';
import { ClassedError } from '../errors.js';
import { VERSION } from '../package.js';
import { dispatcherFor } from './dispatcher.js';

export interface Post {
  body: string | Uint8Array;
  /** The content type is JSON and the user agent is ours, unless these say otherwise. */
  headers?: Record<string, string>;
  /** It covers the answer's body too. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** For an answer that is needed whole. Without it, a body that breaks off is no failure. */
  maxAnswerBytes?: number;
  /** For an answer of which the start is enough. */
  firstAnswerBytes?: number;
  /** For many posts to one server. The price is a rare reset, when it closes an idle connection. */
  keepAlive?: boolean;
}

export interface PostAnswer {
  status: number;
  ok: boolean;
  headers: IncomingHttpHeaders;
  /** Empty if it was not asked for, or is over `maxAnswerBytes`. */
  text: string;
}

/** The deadline passed. */
export class NoAnswerError extends ClassedError {}

/** An answer is read to its end, which keeps the connection, unless this much of it is unwanted. */
const MAX_SKIPPED_BYTES = 1024 * 1024;

/**
 * One POST to a URL that the user gave. It follows no redirect, which would turn it into a GET that
 * seems to succeed. `fetch` would refuse a login in the URL and ports such as 6000 and 10080, and
 * costs several times as much.
 */
export async function httpPost(url: string | URL, post: Post): Promise<PostAnswer> {
  const { signal, timeoutMs, maxAnswerBytes, firstAnswerBytes = 0 } = post;
  const target = new URL(url);
  const dispatcher = await dispatcherFor(target);
  signal?.throwIfAborted();
  const options = requestOf(target, post);
  const keptBytes = maxAnswerBytes ?? firstAnswerBytes;

  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let head: Omit<PostAnswer, 'text'> | undefined;
    let controller: Dispatcher.DispatchController | undefined;
    let stopped: Error | undefined;

    function settle(error?: Error): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      const isTooLong = bytes > (maxAnswerBytes ?? Infinity);
      if (head && (!error || isTooLong || maxAnswerBytes === undefined))
        resolve({
          ...head,
          text: isTooLong ? '' : Buffer.concat(chunks, Math.min(bytes, keptBytes)).toString(),
        });
      else if (error) reject(error);
    }
    function stop(reason: Error): void {
      settle((stopped = reason));
      controller?.abort(reason);
    }
    const cancel = () => stop(signal?.reason as Error);
    const timer = setTimeout(
      () => stop(new NoAnswerError('network', `no answer in ${describeDuration(timeoutMs)}`)),
      timeoutMs,
    );
    signal?.addEventListener('abort', cancel);

    dispatcher.dispatch(options, {
      onRequestStart(started) {
        controller = started;
        if (stopped) started.abort(stopped);
      },
      onResponseStart(_controller, status, headers) {
        if (status >= 200) head = { status, ok: status < 300, headers };
      },
      onResponseData(_controller, chunk) {
        if (bytes < keptBytes) chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > keptBytes + MAX_SKIPPED_BYTES) stop(new Error('the answer is too long'));
      },
      onResponseEnd: () => settle(),
      onResponseError: (_controller, error) => settle(error),
    });
  });
}

function requestOf(url: URL, { body, headers, keepAlive }: Post): Dispatcher.DispatchOptions {
  const login =
    (url.username || url.password) && decodeURIComponent(`${url.username}:${url.password}`);
  return {
    origin: url.origin,
    path: url.pathname + url.search,
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'user-agent': `hookwarden/${VERSION}`,
      ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
      ...headers,
    },
    body,
    reset: !keepAlive,
  };
}

/** `answered 404`. A redirect comes with what to do about it. */
export function describeStatus(status: number): string {
  const isRedirect = status >= 300 && status < 400;
  return `answered ${status}${isRedirect ? ', and no redirect is followed. Set the final URL' : ''}`;
}
