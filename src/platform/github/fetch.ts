import { withTimeout } from '../deadline.js';
import { ClassedError } from '../errors.js';
import { outsideFetch } from '../http/dispatcher.js';
import { hasMoreValuesThan, MAX_JSON_VALUES } from '../text/raw-json.js';
import { API_VERSION } from './parameters.js';

/**
 * The `fetch` under Octokit. Octokit has no timeout, drops the signal when it pages, takes a body
 * that was cut off for an empty one, and lets a redirect turn a POST into a GET that looks done.
 */
export function guardedFetch(timeoutMs: number, signal: AbortSignal | undefined) {
  return (url: string, init: RequestInit) =>
    withTimeout(timeoutMs, signal, async (bounded) => {
      const redirect = init.method === 'GET' ? 'follow' : 'manual';
      const headers = {
        'x-github-api-version': API_VERSION,
        ...(init.headers as Record<string, string>),
      };
      const response = await outsideFetch(url, { ...init, headers, redirect, signal: bounded });
      const text = await response.text();
      if (response.status === 200 && !isJson(text)) {
        throw new ClassedError('network', 'the answer was cut off, or is not JSON');
      }
      const whole = new Response(text === '' ? null : text, response);
      // Octokit's paging reads the address, which the constructor cannot set.
      return Object.defineProperty(whole, 'url', { value: response.url });
    });
}

function isJson(text: string): boolean {
  // A logged delivery holds whatever was sent. Its reader does not parse it, and sees a cut itself.
  if (hasMoreValuesThan(text, MAX_JSON_VALUES)) return true;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
