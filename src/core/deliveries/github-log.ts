import { buffer } from 'node:stream/consumers';
import { ClassedError } from '../../platform/errors.js';
import type { CallOptions, GitHub } from '../../platform/github/client.js';
import type { Scope } from '../../platform/github/identities.js';
import { rawMember } from '../../platform/text/raw-json.js';
import { id, integer, object, text, time } from '../state/snapshots/fields.js';
import { NAME_PATTERN } from './rules/delivery.js';
import { keptHeaders } from './rules/kept-headers.js';

/** A hook whose delivery log can be read. */
export interface LogSource {
  /** `app`, `acme/api:7` or `acme:8`. */
  name: string;
  scope: Scope;
  path: string;
}

/** One attempt in a delivery log of GitHub's. The attempts of one event share its GUID. */
export interface LogEntry {
  guid: string;
  logId: string;
  event: string;
  action: string | null;
  repositoryId: string | null;
  statusCode: number | null;
  redelivery: boolean;
  deliveredAt: Date;
}

export interface LogPage {
  entries: LogEntry[];
  /** How many entries lacked a GUID, an id, an event or a time. */
  unreadable: number;
  /** Null on the last page that is worth reading. */
  nextCursor: string | null;
  /** By GitHub's clock or ours, whichever is behind. */
  readAt: Date;
}

export const APP_SOURCE: LogSource = { name: 'app', scope: { kind: 'app' }, path: '/app/hook' };

/** `owner` is a repository's `owner/name`, or an organization's login. */
export function hookSource(owner: string, hookId: number): LogSource {
  const name = `${owner}:${hookId}`;
  const hook = `${owner}/hooks/${hookId}`;
  return owner.includes('/')
    ? { name, scope: { kind: 'repository', fullName: owner }, path: `/repos/${hook}` }
    : { name, scope: { kind: 'organization', login: owner }, path: `/orgs/${hook}` };
}

export function openDeliveryLog(github: GitHub, { scope, path }: LogSource, options: CallOptions) {
  const { request } = github.as(scope, options);
  return {
    /**
     * One page, newest first, without the entries before `since`. It asks for every status, since
     * one that GitHub takes for a success may have come from a proxy.
     */
    async page(since: Date, cursor: string | null = null): Promise<LogPage> {
      const askedAtMs = Date.now();
      const answer = await request(`GET ${path}/deliveries`, {
        per_page: 100,
        ...(cursor !== null && { cursor }),
      });
      const items: unknown = answer.data;
      if (!Array.isArray(items)) {
        throw new ClassedError('service', `GitHub's answer to GET ${path}/deliveries is no list`);
      }
      const readable = items.flatMap((item) => readEntry(item) ?? []);
      const entries = readable.filter(({ deliveredAt }) => deliveredAt >= since);
      // GitHub promises no order, so one old entry does not end the scan. A page of them does.
      const isPast = readable.length > 0 && entries.length === 0;
      return {
        entries,
        unreadable: items.length - readable.length,
        nextCursor: isPast ? null : nextCursor(answer.headers.link),
        readAt: new Date(Math.min(askedAtMs, Date.parse(answer.headers.date ?? '') || askedAtMs)),
      };
    },

    /** `payload` is cut from the answer's bytes, so no id is rounded. Null if GitHub kept none. */
    async delivery(logId: string) {
      const answer = await request(`GET ${path}/deliveries/${logId}`, {
        request: { parseSuccessResponseBody: false },
      });
      const sent = rawMember(await buffer(answer.data as NodeJS.ReadableStream), 'request');
      if (!sent) throw new ClassedError('service', "GitHub's answer is not a logged delivery");
      const payload = rawMember(sent, 'payload');
      const headers = object(JSON.parse(rawMember(sent, 'headers')?.toString() ?? 'null'));
      const lowered = Object.entries(headers).map(
        ([name, it]) => [name.toLowerCase(), it] as const,
      );
      return {
        payload: payload?.toString('utf8', 0, 1) === '{' ? payload : null,
        headers: keptHeaders(Object.fromEntries(lowered)),
      };
    },

    /** Resolves when GitHub has accepted the request, which is before it delivers. */
    async redeliver(logId: string): Promise<void> {
      await request(`POST ${path}/deliveries/${logId}/attempts`);
    },
  };
}

export type DeliveryLog = ReturnType<typeof openDeliveryLog>;

function readEntry(item: unknown): LogEntry | undefined {
  const fields = object(item);
  const guid = text(fields.guid) ?? '';
  const event = text(fields.event) ?? '';
  const logId = id(fields.id);
  const deliveredAt = time(fields.delivered_at);
  if (!NAME_PATTERN.test(guid) || !NAME_PATTERN.test(event) || !logId || !deliveredAt) {
    return undefined;
  }
  return {
    guid,
    logId,
    event,
    action: text(fields.action),
    repositoryId: id(fields.repository_id),
    statusCode: integer(fields.status_code),
    redelivery: fields.redelivery === true,
    deliveredAt: new Date(deliveredAt),
  };
}

function nextCursor(link: string | undefined): string | null {
  const next = /<([^<>]+)>;\s*rel="next"/.exec(link ?? '')?.[1];
  if (next === undefined) return null;
  const cursor = new URLSearchParams(next.slice(next.indexOf('?'))).get('cursor');
  // Taking this for the last page would move the watermark past entries that were never read.
  if (!cursor) throw new ClassedError('service', "GitHub's link to the next page has no cursor");
  return cursor;
}
