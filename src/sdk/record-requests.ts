import { AsyncLocalStorage } from 'node:async_hooks';
import type { Octokit } from '@octokit/rest';
import { apiPath, MAX_BODY_CHARS, type RequestEntry } from '../contracts/calls.js';
import { failureOf, toError } from './thrown.js';

type Options = Octokit['request']['endpoint']['DEFAULTS'] & { url: string };
type Answer = Pick<RequestEntry, 'status' | 'headers' | 'answer'>;

const parse = (octokit: Octokit, options: Options) =>
  octokit.request.endpoint.parse(options) as { method: string; url: string; body: unknown };

/** A dry run sends all else, so what cannot be seen to be a read is a write. */
export function isWriteRequest(octokit: Octokit, options: Options): boolean {
  const { method, url, body } = parse(octokit, options);
  if (method === 'GET' || method === 'HEAD') return false;
  const { query } = Object(body) as { query?: unknown };
  return apiPath(url) !== '/graphql' || typeof query !== 'string' || /\bmutation\b/.test(query);
}

/** As the record has it. A body that is not text, such as an upload, is left out. */
export function requestOf(octokit: Octokit, options: Options) {
  const { method, url, body } = parse(octokit, options);
  const isJson =
    Array.isArray(body) ||
    (Object.prototype.toString.call(body) === '[object Object]' && !('pipe' in (body as object)));
  const text = isJson
    ? JSON.stringify(body, (_key, value: unknown) =>
        typeof value === 'bigint' ? String(value) : value,
      )
    : body;
  return {
    method,
    path: apiPath(url),
    body: typeof text === 'string' ? text.slice(0, MAX_BODY_CHARS) : undefined,
    isWrite: isWriteRequest(octokit, options),
  };
}

/** What a write gets that is not sent. */
export const UNSENT: Answer = {
  status: 200,
  headers: { 'content-type': 'application/json' },
  answer: '{}',
};

/** Makes one request of an Octokit get this answer, and reach no server. It throws the `error` of one that got none. */
export function answerWith(
  options: Options,
  { status, headers, answer, error }: Answer & Pick<RequestEntry, 'error'>,
): void {
  if (error) throw toError(error);
  function fetch(url: string): Promise<Response> {
    // Octokit's paging reads the address.
    return Promise.resolve(
      Object.defineProperty(new Response(answer || null, { status, headers }), 'url', {
        value: url,
      }),
    );
  }
  options.request = { ...options.request, fetch };
}

async function answerOf(response: Response): Promise<Answer> {
  const { status } = response;
  const headers = Object.fromEntries(
    [...response.headers].filter(([name]) => name === 'content-type' || name === 'link'),
  );
  const isText =
    response.body === null || /json|^text\/|charset=utf-8/.test(headers['content-type'] ?? '');
  const isSmall = Number(response.headers.get('content-length')) <= MAX_BODY_CHARS;
  const answer = isText && isSmall ? await response.clone().text() : undefined;
  return {
    status,
    headers,
    answer: answer !== undefined && answer.length <= MAX_BODY_CHARS ? answer : undefined,
  };
}

/** Reports each request with its answer. Call it after any other hook, so that it sees their errors too. */
export function recordRequests(
  octokit: Octokit,
  report: (entry: RequestEntry) => Promise<unknown>,
  isInStep: () => boolean,
): Octokit {
  octokit.hook.wrap('request', async (send, options) => {
    const entry: RequestEntry = {
      type: 'request',
      ...requestOf(octokit, options),
      inStep: isInStep(),
    };
    const given = (options.request.fetch as typeof fetch | undefined) ?? fetch;
    options.request = {
      ...options.request,
      async fetch(...asked: Parameters<typeof fetch>) {
        const response = await given(...asked);
        Object.assign(entry, await answerOf(response));
        return response;
      },
    };
    try {
      return await send(options);
    } catch (error) {
      if (entry.status === undefined) entry.error = failureOf(error);
      throw error;
    } finally {
      await report(entry);
    }
  });
  return octokit;
}

const storage = new AsyncLocalStorage<true>();
let isTracking = false;

/**
 * Tells whether code runs in a step's body, which a replay does not run. Tracking slows every promise in
 * the process, so it begins only once a handler has used `octokit`, or may have one step inside another.
 */
export function trackSteps() {
  let untracked = 0;
  // From when a body yields until the next microtask, only the code that began its step can run.
  let isBackOutside = false;
  const isInStep = () => storage.getStore() ?? (untracked > 0 && !isBackOutside);
  return {
    async run(work: () => unknown, reportInner: () => Promise<unknown>): Promise<unknown> {
      if (isInStep()) {
        isTracking = true;
        await reportInner();
      }
      if (isTracking) return storage.run(true, work);
      untracked++;
      isBackOutside = false;
      void Promise.resolve().then(() => (isBackOutside = false));
      try {
        const result = work();
        isBackOutside = true;
        return await result;
      } finally {
        untracked--;
      }
    },
    start() {
      isTracking = true;
      return isInStep;
    },
  };
}
