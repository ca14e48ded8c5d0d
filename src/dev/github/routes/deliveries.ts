import { JSONParse } from 'json-with-bigint';
import { DAY } from '../../../platform/duration.js';
import { link, pageSize } from '../paging.js';
import { NOT_FOUND, ok, refuse, type Call, type Reply, type Routes } from '../route.js';
import type { Schemas } from '../state.js';
import { placeInLog, type Attempt, type Hook, type Webhooks } from '../webhooks.js';

type Detail = Schemas['hook-delivery-item'] &
  Pick<Schemas['hook-delivery'], 'request' | 'response'>;

function detailBody({ item, headers, body }: Attempt): Detail {
  const payload = body === null ? null : (JSONParse(body) as Record<string, unknown>);
  return { ...item, request: { headers, payload }, response: { headers: null, payload: null } };
}

function hasOutcome({ item }: Attempt, outcome: string | null): boolean {
  if (outcome === 'success') return item.status_code >= 200 && item.status_code < 400;
  return outcome !== 'failure' || item.status_code >= 400;
}

/** The three routes of one kind of delivery log, under `base`. */
export function deliveryRoutes<Context extends Call>(
  { redeliver }: Webhooks,
  settings: { logDays: number },
  base: string,
  findHook: (call: Context) => Hook | undefined,
): Routes<Context> {
  const isShown = ({ atMs, visibleAtMs }: Attempt) =>
    visibleAtMs <= Date.now() && atMs > Date.now() - settings.logDays * DAY;

  function list(call: Context): Reply {
    const log = findHook(call)?.log;
    if (!log) return NOT_FOUND;
    const { url } = call;
    const cursor = url.searchParams.get('cursor');
    const place = /^v1_(\d+)_(\d+)$/.exec(cursor ?? '');
    if (cursor !== null && !place) return refuse(400, 'Invalid cursor');
    const size = pageSize(url);
    const outcome = url.searchParams.get('status');
    const shown: Attempt[] = [];
    let index = place ? placeInLog(log, Number(place[1]), Number(place[2])) : log.length;
    while (index > 0 && shown.length <= size) {
      const attempt = log[--index] as Attempt;
      if (isShown(attempt) && hasOutcome(attempt, outcome)) shown.push(attempt);
    }
    const last = shown.length > size ? shown[size - 1] : undefined;
    return {
      ...ok(shown.slice(0, size).map(({ item }) => item)),
      headers: last && { link: link(url, 'next', 'cursor', `v1_${last.atMs}_${last.serial}`) },
    };
  }

  const withAttempt = (answer: (hook: Hook, attempt: Attempt) => Reply) => (call: Context) => {
    const hook = findHook(call);
    const id = BigInt(call.captured.at(-1) ?? 0);
    const wanted = id > Number.MAX_SAFE_INTEGER ? id : Number(id);
    const attempt = hook?.log.findLast(({ item }) => item.id === wanted);
    return hook && attempt && isShown(attempt) ? answer(hook, attempt) : NOT_FOUND;
  };

  return {
    [`GET ${base}/deliveries`]: list,
    [`GET ${base}/deliveries/(\\d+)`]: withAttempt((_, attempt) => ok(detailBody(attempt))),
    [`POST ${base}/deliveries/(\\d+)/attempts`]: withAttempt((hook, attempt) => {
      void redeliver(hook, attempt);
      return { status: 202, body: {} };
    }),
  };
}
