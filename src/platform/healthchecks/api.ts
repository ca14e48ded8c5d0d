import { z } from 'zod';
import { outsideFetch } from '../http/dispatcher.js';
import { checkNamedBy, type Channel, type Check } from './checks.js';

export type CheckSettings = Pick<Check, 'periodSeconds' | 'graceSeconds'> & {
  /** `*`, or ids with commas between them. Without it, a new check would notify no one. */
  channels: string;
};

const check = z
  .object({
    slug: z.string(),
    ping_url: z.url({ protocol: /^https?$/ }),
    timeout: z.number().optional(),
    grace: z.number(),
    channels: z.string(),
  })
  .transform(({ slug, ping_url: pingUrl, timeout, grace, channels }): Check => ({
    // Older servers have no `uuid` field, and the API never gives a ping URL in the slug form.
    uuid: checkNamedBy(pingUrl),
    slug,
    pingUrl,
    periodSeconds: timeout,
    graceSeconds: grace,
    channelIds: channels.split(',').filter(Boolean),
  }));
const checkList = z.object({ checks: z.array(check) });
const channelList = z.object({ channels: z.array(z.object({ id: z.string(), name: z.string() })) });
const refusal = z.object({ error: z.string() });

const CHECK_URL = "Set HEALTHCHECKSIO_API_URL to the site's own address, of a version with API v3.";
const ADVICE: Partial<Record<number, string>> = {
  401: "Set HEALTHCHECKSIO_API_KEY to the project's read-write API key.",
  429: 'That is its rate limit. Run this again in a minute.',
};
const CHECK_LIMIT = 'The account has reached its limit of checks. Delete one, or raise the limit.';

/** The management API of the project that the key belongs to. */
export function openHealthChecksApi(siteUrl: string, apiKey: string, timeoutMs: number) {
  async function request<T>(
    path: string,
    shape: z.ZodType<T>,
    body?: object,
    advice = ADVICE,
  ): Promise<T> {
    const response = await outsideFetch(`${siteUrl}/api/v3/${path}`, {
      method: body ? 'POST' : 'GET',
      body: body && JSON.stringify(body),
      headers: { 'x-api-key': apiKey, 'content-type': 'application/json' },
      // A redirect would carry the key to wherever it points.
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    }).catch((cause: unknown) => {
      throw new Error(`HealthChecks at ${siteUrl} does not answer`, { cause });
    });
    const answer: unknown = await response.json().catch(() => undefined);
    const parsed = shape.safeParse(answer);
    if (response.ok && parsed.success) return parsed.data;

    const { status } = response;
    const reason = response.ok
      ? 'not in the form of its API'
      : refusal.safeParse(answer).data?.error;
    const isElsewhere = status < 400 || (status === 404 && !body);
    const fix = isElsewhere ? CHECK_URL : (advice[status] ?? '');
    throw new Error(
      `HealthChecks answered ${status}${reason ? ` (${reason})` : ''}. ${fix}`.trim(),
    );
  }

  const fields = ({ periodSeconds, graceSeconds, channels }: CheckSettings) => ({
    timeout: periodSeconds,
    grace: graceSeconds,
    channels,
  });

  return {
    /** Unlike the list of checks, this refuses a read-only key. */
    listChannels: async (): Promise<Channel[]> =>
      (await request('channels/', channelList)).channels,
    listChecks: async () => (await request('checks/', checkList)).checks,
    /** If the slug has been taken meanwhile, that check is updated. */
    createCheck: (
      about: { slug: string; name: string; desc: string; tags: string },
      settings: CheckSettings,
    ) =>
      request(
        'checks/',
        check,
        { ...about, ...fields(settings), unique: ['slug'] },
        { ...ADVICE, 403: CHECK_LIMIT },
      ),
    updateCheck: (uuid: string, settings: CheckSettings) =>
      request(`checks/${uuid}`, check, fields(settings)),
  };
}
