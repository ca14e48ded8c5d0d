import { withTimeout } from '../platform/deadline.js';
import { describeDuration, SECOND } from '../platform/duration.js';
import { ClassedError, describeError, UsageError } from '../platform/errors.js';
import type { AdminOptions } from './admin-options.js';

/** The admin API answered, and not with a success. The message is its problem's `detail`. */
export class ApiError extends ClassedError {
  override readonly name = 'ApiError';
  readonly status: number;

  constructor(status: number, detail: string) {
    super(status >= 500 || status === 408 || status === 429 ? 'service' : 'unknown', detail);
    this.status = status;
  }
}

/** No whole answer came from the admin API. The call may have taken effect all the same. */
export class UnreachableError extends ClassedError {
  override readonly name = 'UnreachableError';

  constructor(message: string, cause: unknown) {
    super('network', message, { cause });
  }
}

export interface Call<Answer> {
  /** The parts of the path under `/api/v1`. Each is escaped. */
  path: readonly string[];
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  query?: object;
  body?: object;
  /** For a call that is slow by nature, the least that its deadline may be. */
  minTimeoutMs?: number;
  /** Ends the call early. */
  signal?: AbortSignal;
  /** Makes the answer from the body of a success. */
  read: (text: string) => Answer;
}

export type Request = <Answer>(call: Call<Answer>) => Promise<Answer>;

/** The one way to the admin API. It never retries: only the caller knows whether that is safe. */
export function createRequest(findOptions: () => AdminOptions, usualMs = 10 * SECOND): Request {
  let options: AdminOptions | undefined;
  return async ({ path, method = 'GET', query = {}, body, minTimeoutMs = 0, signal, read }) => {
    const timeoutMs = Math.max(usualMs, minTimeoutMs);
    const { adminUrl, adminToken } = (options ??= findOptions());
    const url = `${adminUrl}/api/v1/${path.map(pathPart).join('/')}${queryString(query)}`;
    const init: RequestInit = {
      method,
      headers: {
        authorization: `Bearer ${adminToken}`,
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      // Followed, a redirect would turn a POST into a GET that seems to succeed.
      redirect: 'manual',
    };
    const { ok, status, text } = await withTimeout(timeoutMs, signal, (bounded) =>
      exchange(url, { ...init, signal: bounded }),
    ).catch((cause: unknown) => {
      const why =
        cause instanceof ClassedError
          ? `gave no answer in ${describeDuration(timeoutMs)}`
          : `cannot be reached (${describeError(cause)})`;
      throw new UnreachableError(
        `The admin API at ${adminUrl} ${why}. Check that the server runs there.`,
        cause,
      );
    });
    const stranger = `${adminUrl} answered ${status}, but not as Hookwarden's admin API does. Check the address, and any proxy in front of it.`;
    if (!ok) throw new ApiError(status, problemDetail(text) ?? stranger);
    try {
      return read(text);
    } catch {
      throw new ApiError(status, stranger);
    }
  };
}

/** A URL drops `.` and `..`, escaped or not, and the call would reach another route. */
function pathPart(part: string): string {
  if (/^\.{0,2}$/.test(part)) throw new UsageError(`"${part}" cannot be an id or a name.`);
  return encodeURIComponent(part);
}

/** The deadline covers the body too. */
async function exchange(url: string, init: RequestInit) {
  const response = await fetch(url, init);
  return { ok: response.ok, status: response.status, text: await response.text() };
}

function queryString(query: object): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query) as [string, string | Date | null][]) {
    if (value != null) parameters.set(name, value instanceof Date ? value.toISOString() : value);
  }
  return parameters.size === 0 ? '' : `?${parameters.toString()}`;
}

function problemDetail(text: string): string | undefined {
  try {
    const { detail } = JSON.parse(text) as { detail?: unknown };
    return typeof detail === 'string' ? detail : undefined;
  } catch {
    return undefined;
  }
}
