import { Octokit } from '@octokit/rest';
import { ClassedError, describeError } from '../errors.js';
import { NO_FAILURES, withFailure, type FailureCount } from '../failure-count.js';
import { VERSION } from '../package.js';
import type { Sql } from '../postgres/database.js';
import type { Environment } from '../settings/variables.js';
import { createBudget, hasSecondaryLimit, type Budget, type Priority } from './budget.js';
import { GitHubRefusal, isRefusal, RateLimitedError } from './errors.js';
import { guardedFetch } from './fetch.js';
import { createIdentities, type Identity, type Scope } from './identities.js';
import { retryWhileTokenIsNew } from './new-token.js';
import { gitHubCredentials, isHostedByGitHub, type GitHubCredentials } from './options.js';
import { pauseRequests, refuseIfPaused } from './pauses.js';
import { retryAfterMs, type Quota } from './rate-limit.js';
import type { GitHubSettings } from './settings.js';

export interface CallOptions {
  priority: Priority;
  signal?: AbortSignal;
  /** Called as each request leaves, for counting them. */
  onRequest?: () => void;
  /** With false, it throws `RateLimitedError` where it would wait for our own pacing. */
  waits?: boolean;
  /** For a caller that paces its writes itself. It is given the name of their rate limit. */
  beforeWrite?: (name: string) => Promise<void>;
}

export interface GitHub {
  kind: GitHubCredentials['kind'];
  /**
   * An Octokit whose every request has a deadline, obeys the signal and keeps to the rate limits.
   * It retries only a 401 that a token's age or our clock explains.
   * It throws `RateLimitedError`, `GitHubRefusal`, the signal's reason, or an
   * error classed `network` or `service`. Large ids come back as `bigint`: take `String(id)`.
   */
  as(scope: Scope, options: CallOptions): Octokit;
  /** The token that `as` would send, for a client in another process. It is good for 10 min at least. */
  identify(scope: Scope): Promise<Pick<Identity, 'name' | 'token'>>;
  /** The primary limits seen so far, by token or installation. */
  quotas(): Map<string, Quota>;
  /** Whether GitHub has been answering. Undefined until it is first asked. */
  failureCount(): FailureCount | undefined;
}

interface Answer {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

const ignore = () => undefined;
// Octokit would write each failed request to the console.
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The one place that makes an Octokit. Null if no credentials are set. With `db`, processes share their rate limits. */
export function openGitHub(env: Environment, settings: GitHubSettings, db?: Sql): GitHub | null {
  const credentials = gitHubCredentials(env);
  if (!credentials) return null;
  const budgets = new Map<string, Budget>();
  let failures: FailureCount | undefined;
  // Tokens are shared between callers, so no one caller's signal may cancel the request for one.
  const identify = createIdentities(credentials, as({ kind: 'tokens' }, { priority: 'essential' }));

  // GitHub sends the App itself no rate limit headers, though the secondary limit holds for it too.
  const isServerLimited = () =>
    isHostedByGitHub(env) || [...budgets.values()].some(({ quota }) => hasSecondaryLimit(quota()));

  function budgetOf({ name, isApp }: Identity): Budget {
    const budget =
      budgets.get(name) ??
      createBudget(`GitHub: ${name}`, settings, isApp ? isServerLimited : undefined);
    budgets.set(name, budget);
    return budget;
  }

  /** A refusal is an answer, unless it is of our credentials. A rate limit or a `stop` says nothing. */
  function noteFailure(error: unknown): void {
    if (error instanceof RateLimitedError || !(error instanceof ClassedError)) return;
    failures =
      isRefusal(error) && error.status !== 401
        ? NO_FAILURES
        : withFailure(failures, describeError(error));
  }

  function as(scope: Scope, options: CallOptions): Octokit {
    const { priority, signal, onRequest, waits, beforeWrite } = options;
    const octokit = new Octokit({
      baseUrl: env.GITHUB_API_URL,
      userAgent: `hookwarden/${VERSION}`,
      request: { fetch: guardedFetch(settings.timeout, signal) },
      log: SILENT,
    });
    octokit.hook.wrap('request', async (send, request) => {
      // Asking for a token creates no content, and is not paced as a write.
      const write = request.method !== 'GET' && !request.url.endsWith('/access_tokens');
      const what = `${request.method} ${new URL(octokit.request.endpoint(request).url).pathname}`;

      async function attempt(identity: Identity) {
        const budget = budgetOf(identity);
        await budget.admit(priority, write && !beforeWrite, signal, waits);
        if (db) await refuseIfPaused(db, identity.name);
        if (write) await beforeWrite?.(identity.name);
        onRequest?.();
        if (identity.token !== undefined)
          request.headers.authorization = `Bearer ${identity.token}`;
        let answer;
        try {
          answer = await send(request);
        } catch (error) {
          signal?.throwIfAborted();
          const { response, cause } = error as { response?: Answer; cause?: unknown };
          if (!response)
            throw new ClassedError('network', `GitHub: ${what}`, { cause: cause ?? error });
          const failure = failureOf(response, what, budget);
          if (db && failure instanceof RateLimitedError)
            await pauseRequests(db, identity.name, failure.retryAfterMs);
          throw failure;
        }
        // Only a write gets here with a redirect, which it must not follow.
        if (answer.status >= 300) throw failureOf(answer, what, budget);
        budget.observe(answer.status, answer.headers);
        return answer;
      }

      const attemptAs = (identity: Identity) =>
        retryWhileTokenIsNew(identity.issuedAtMs, () => attempt(identity), signal);
      const identity = await identify(scope);
      const answering = attemptAs(identity).catch(async (error: unknown) => {
        const renewed = isRefusal(error, 401) && (await identity.renew?.(error));
        if (!renewed) throw error;
        return attemptAs(renewed);
      });
      answering.then(() => (failures = NO_FAILURES), noteFailure);
      return answering;
    });
    return octokit;
  }

  return {
    kind: credentials.kind,
    as,
    identify,
    failureCount: () => failures,
    quotas() {
      const seen = [...budgets].map(([name, { quota }]) => [name, quota()] as const);
      return new Map(seen.filter((entry): entry is [string, Quota] => entry[1] !== undefined));
    },
  };
}

function failureOf({ status, headers, data }: Answer, what: string, budget: Budget): Error {
  const given = (data as { message?: unknown } | null | undefined)?.message;
  const reason = typeof given === 'string' ? given.slice(0, 200) : '';
  const message = `GitHub answered ${status} to ${what}${reason && `: ${reason}`}`;
  const limited = budget.observe(status, headers, reason);
  if (limited) return limited;
  if (status >= 500)
    return new ClassedError('service', message, { retryAfterMs: retryAfterMs(headers) });
  return new GitHubRefusal(status, message, Date.parse(String(headers.date)) || undefined);
}
