import type { Octokit } from '@octokit/rest';
import { MINUTE } from '../platform/duration.js';
import { retryWhileTokenIsNew } from '../platform/github/new-token.js';
import { API_VERSION } from '../platform/github/parameters.js';
import { quotaWaitMs, rateLimitWaitMs, readQuota } from '../platform/github/rate-limit.js';
import { answerWith, isWriteRequest, UNSENT } from './record-requests.js';
import { ApiError } from './request.js';

const MAX_TOKENS_KEPT = 100;

interface Answer {
  status: number;
  headers: Record<string, string | number | undefined>;
  data?: { message?: unknown } | null;
}

export interface OctokitParts {
  /** Posts to one of the claim's routes. */
  post: <Reply>(action: string, body: object, minTimeoutMs?: number) => Promise<Reply>;
  /** Throws once the lease is lost. */
  check: () => void;
  githubToken: string | undefined;
  dryRun: boolean;
  /** It adds each token that it uses. */
  tokens: Set<string>;
}

/** Each request first asks the server, which has the token, and knows of a rate limit that any process has met. */
export function authorizeOctokit(
  octokit: Octokit,
  { post, check, githubToken, dryRun, tokens }: OctokitParts,
): Octokit {
  const firstSeenMs = new Map<string, number>();

  async function fetchToken(write: boolean): Promise<string> {
    try {
      const { token } = await post<{ token: string }>('github-token', { write }, 2 * MINUTE);
      // At the latest: the server may have had it for longer.
      if (!firstSeenMs.has(token)) firstSeenMs.set(token, Date.now());
      return token;
    } catch (error) {
      if (error instanceof ApiError && error.status === 422 && githubToken) return githubToken;
      throw error;
    }
  }

  async function reportLimit({ status, headers, data }: Answer): Promise<void> {
    const nowMs = Date.now();
    const refusedMs = rateLimitWaitMs(
      { status, headers, message: String(data?.message) },
      0,
      nowMs,
    );
    // Search and GraphQL have quotas of their own.
    const isCore = (headers['x-ratelimit-resource'] ?? 'core') === 'core';
    if (!isCore && readQuota(headers, nowMs)?.remaining === 0) return;
    const waitMs = refusedMs ?? (isCore ? quotaWaitMs(readQuota(headers, nowMs), 0, nowMs) : 0);
    // What GitHub answered matters more to the handler than a report that got lost.
    if (waitMs > 0)
      await post('rate-limit', {
        waitMs: Math.ceil(waitMs),
        refused: refusedMs !== undefined,
      }).catch(() => undefined);
  }

  octokit.hook.wrap('request', async (send, options) => {
    check();
    const isWrite = isWriteRequest(octokit, options);
    if (isWrite && dryRun) {
      answerWith(options, UNSENT);
      return send(options);
    }
    const token = await fetchToken(isWrite);
    if (!tokens.has(token) && tokens.size >= MAX_TOKENS_KEPT)
      tokens.delete([...tokens].find((it) => it !== githubToken) ?? '');
    tokens.add(token);
    options.headers['x-github-api-version'] ??= API_VERSION;
    options.headers.authorization = `Bearer ${token}`;
    try {
      const answer = await retryWhileTokenIsNew(firstSeenMs.get(token), () => {
        check();
        return send(options);
      });
      await reportLimit(answer as Answer);
      return answer;
    } catch (error) {
      const { response } = error as { response?: Answer };
      if (response) await reportLimit(response);
      throw error;
    }
  });
  return octokit;
}
