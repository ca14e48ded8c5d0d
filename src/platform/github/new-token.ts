import { pause } from '../deadline.js';
import { SECOND } from '../duration.js';

/** GitHub's servers learn of a new installation token one by one, and until then answer 401 to it. */
const REPLICATION_MS = 5 * SECOND;

/**
 * Sends a request again with the same token, 1 s, 2 s and 3 s after a 401, while the token is new.
 * The hook of `@octokit/auth-app` does so only for a token that is not narrowed, and needs the App's key.
 */
export async function retryWhileTokenIsNew<Answer>(
  issuedAtMs: number | undefined,
  send: () => Answer | Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer> {
  for (let retries = 1; ; retries++) {
    const isNew = issuedAtMs !== undefined && Date.now() - issuedAtMs < REPLICATION_MS;
    try {
      return await send();
    } catch (error) {
      if (!isNew || (error as { status?: unknown }).status !== 401) throw error;
    }
    await pause(retries * SECOND, signal);
    signal?.throwIfAborted();
  }
}
