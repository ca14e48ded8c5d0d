import { AsyncLocalStorage } from 'node:async_hooks';
import type { Octokit } from '@octokit/rest';
import { apiPath, failureOf, MAX_BODY_CHARS, type RequestEntry } from '../contracts/calls.js';

type Options = Octokit['request']['endpoint']['DEFAULTS'] & { url: string };
type Answer = Pick<RequestEntry, 'status' | 'headers' | 'answer'>;

export function isWriteRequest({ method, url, query }: Options): boolean {
  const isQuery = url.endsWith('/graphql') && !/\bmutation\b/.test(String(query));
  return !isQuery && method !== 'GET' && method !== 'HEAD';
}

/** As the record has it. A body that is not text, such as an upload, is left out. */
export function requestOf(octokit: Octokit, options: Options) {
  const { method, url, body } = octokit.request.endpoint.parse(options) as {
    method: string;
    url: string;
    body: unknown;
  };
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
    isWrite: isWriteRequest(options),
  };
}

/** What a write gets that is not sent. */
export const UNSENT: Answer = {
  status: 200,
  headers: { 'content-type': 'application/json' },
  answer: '{}',
};

/** Makes one request of an Octokit get this answer, and reach no server. */
export function answerWith(
  options: Options,
  { status, headers, answer, error }: Answer & Pick<RequestEntry, 'error'>,
): void {
  function fetch(url: string): Promise<Response> {
    if (status === undefined) return Promise.reject(new Error(error));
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
      if (entry.status === undefined) entry.error = failureOf(error).message;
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
 * the process, so it begins only once a handler has used `octokit`.
 */
export function trackSteps() {
  let untracked = 0;
  return {
    async run(work: () => unknown): Promise<unknown> {
      if (isTracking) return storage.run(true, work);
      untracked++;
      try {
        return await work();
      } finally {
        untracked--;
      }
    },
    start() {
      isTracking = true;
      return () => storage.getStore() ?? untracked > 0;
    },
  };
}
