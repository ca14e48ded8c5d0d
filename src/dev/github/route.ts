import type { Caller } from './auth.js';
import type { Repository, State } from './state.js';

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Call {
  url: URL;
  caller: Caller;
  /** The request's JSON. */
  body?: unknown;
  /** What the route's pattern captured, decoded. */
  captured: string[];
}

/** By method and pattern, which must match a whole path. In a repository it starts after the name. */
export type Routes<Context = Call> = Record<string, (call: Context) => Reply>;
export type RepositoryCall = Call & {
  repository: Repository;
  state: State;
  /** Sends the webhook that a write causes. */
  announce: (event: string, payload: object) => void;
};

export const APP_LOGIN = 'simulated[bot]';

/** Answers 403 unless the token may write one of these. One that was not narrowed may write all. */
export const writing =
  (permissions: string[], answer: (call: RepositoryCall) => Reply) =>
  (call: RepositoryCall): Reply => {
    const granted = call.caller.kind === 'installation' ? call.caller.permissions : undefined;
    return granted && !permissions.some((name) => granted[name] === 'write')
      ? refuse(403, 'Resource not accessible by integration')
      : answer(call);
  };

export const ok = (body: unknown): Reply => ({ status: 200, body });

export function refuse(status: number, message: string, headers?: Reply['headers']): Reply {
  const documentation_url = 'https://docs.github.com/rest';
  return { status, headers, body: { message, documentation_url, status: String(status) } };
}

export const NOT_FOUND = refuse(404, 'Not Found');

export function found<Subject>(subject: Subject | undefined, bodyOf: (it: Subject) => unknown) {
  return subject === undefined ? NOT_FOUND : ok(bodyOf(subject));
}

export function createRouter<Context extends Call>(routes: Routes<Context>) {
  return (method: string, path: string, call: Context): Reply => {
    for (const [pattern, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${pattern}$`).exec(`${method} ${path}`);
      if (match) return answer({ ...call, captured: match.slice(1).map(decodeURIComponent) });
    }
    return NOT_FOUND;
  };
}
