import type { Caller } from './auth.js';
import type { Repository } from './state.js';

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Call {
  url: URL;
  caller: Caller;
  /** What the route's pattern captured, decoded. */
  captured: string[];
}

/** The pattern must match a whole path. That of a repository's route starts after its name. */
export type Route<Context = Call> = [
  method: 'GET' | 'POST',
  pattern: string,
  answer: (call: Context) => Reply,
];
export type RepositoryRoute = Route<Call & { repository: Repository }>;

export const ok = (body: unknown): Reply => ({ status: 200, body });

export function refuse(status: number, message: string, headers?: Reply['headers']): Reply {
  const documentation_url = 'https://docs.github.com/rest';
  return { status, headers, body: { message, documentation_url, status: String(status) } };
}

export const NOT_FOUND = refuse(404, 'Not Found');

export function found<Subject>(subject: Subject | undefined, bodyOf: (it: Subject) => unknown) {
  return subject === undefined ? NOT_FOUND : ok(bodyOf(subject));
}

export function createRouter<Context extends Call>(routes: Route<Context>[]) {
  const compiled = routes.map(([method, pattern, answer]) => ({
    method,
    pattern: new RegExp(`^${pattern}$`),
    answer,
  }));
  return (method: string, path: string, call: Context): Reply => {
    for (const route of compiled) {
      const match = route.method === method && route.pattern.exec(path);
      if (match) return route.answer({ ...call, captured: match.slice(1).map(decodeURIComponent) });
    }
    return NOT_FOUND;
  };
}
