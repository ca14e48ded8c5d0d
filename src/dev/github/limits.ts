import { SECOND } from '../../platform/duration.js';
import { refuse, type Reply } from './route.js';

export interface LimitSettings {
  primaryLimit: { limit: number; windowMs: number } | false;
  secondaryLimit: { points: number; windowMs: number; concurrent: number } | false;
  /** On requests that create content, which here are all of an installation's writes. */
  contentLimits: { writes: number; windowMs: number }[];
}

export interface Usage {
  used: number;
  resetAtMs: number;
  /** When each point of the current window was spent. */
  points: number[];
  inFlight: number;
  /** When each write was made. */
  writes: number[];
}

const WRITE_POINTS = 5;

export function createLimits(settings: LimitSettings) {
  const usages = new Map<string, Usage>();
  const hits = { primary: 0, secondary: 0 };

  function usageOf(name: string): Usage {
    const usage = usages.get(name) ?? {
      used: 0,
      resetAtMs: 0,
      points: [],
      writes: [],
      inFlight: 0,
    };
    usages.set(name, usage);
    if (settings.primaryLimit && usage.resetAtMs <= Date.now()) {
      usage.used = 0;
      usage.resetAtMs = Math.ceil((Date.now() + settings.primaryLimit.windowMs) / SECOND) * SECOND;
    }
    return usage;
  }

  function quotaOf(name: string) {
    if (!settings.primaryLimit || name === 'app') return undefined;
    const { limit } = settings.primaryLimit;
    const { used, resetAtMs } = usageOf(name);
    return { limit, used, remaining: Math.max(0, limit - used), reset: resetAtMs / SECOND };
  }

  function secondaryRefusal({ points, inFlight }: Usage, method: string): Reply | undefined {
    const limit = settings.secondaryLimit;
    if (!limit) return undefined;
    const nowMs = Date.now();
    while ((points[0] ?? Infinity) <= nowMs - limit.windowMs) points.shift();
    const cost = method === 'GET' ? 1 : WRITE_POINTS;
    if (points.length + cost <= limit.points && inFlight <= limit.concurrent) {
      points.push(...Array<number>(cost).fill(nowMs));
      return undefined;
    }
    hits.secondary++;
    const waitMs = (points[0] ?? nowMs) + limit.windowMs - nowMs;
    return refuse(403, 'You have exceeded a secondary rate limit.', {
      'retry-after': String(Math.ceil(waitMs / SECOND)),
    });
  }

  function contentRefusal(name: string, method: string): Reply | undefined {
    if (method === 'GET' || !name.startsWith('installation')) return undefined;
    const { writes } = usageOf(name);
    const waitMs = Math.max(
      0,
      ...settings.contentLimits.map(
        (limit) => (writes.at(-limit.writes) ?? 0) + limit.windowMs - Date.now(),
      ),
    );
    if (waitMs === 0) return void writes.push(Date.now());
    hits.secondary++;
    return refuse(
      403,
      'You have exceeded a secondary rate limit and have been temporarily blocked from content creation.',
      {
        'retry-after': String(Math.ceil(waitMs / SECOND)),
      },
    );
  }

  return {
    hits,
    usageOf,
    quotaOf,

    refusal(name: string, method: string): Reply | undefined {
      if (quotaOf(name)?.remaining !== 0)
        return secondaryRefusal(usageOf(name), method) ?? contentRefusal(name, method);
      hits.primary++;
      return refuse(403, `API rate limit exceeded for ${name}.`);
    },

    headers(name: string): Record<string, string> {
      const quota = quotaOf(name);
      const fields = quota ? Object.entries({ ...quota, resource: 'core' }) : [];
      return Object.fromEntries(
        fields.map(([key, value]) => [`x-ratelimit-${key}`, String(value)]),
      );
    },
  };
}

export type Limits = ReturnType<typeof createLimits>;
