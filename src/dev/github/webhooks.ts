import { randomUUID } from 'node:crypto';
import { JSONStringify } from 'json-with-bigint';
import { sign } from '../../core/deliveries/rules/signature.js';
import { object, text } from '../../core/state/snapshots/fields.js';
import { SECOND } from '../../platform/duration.js';
import { timestamp, toId, type Id, type Repository, type Schemas } from './state.js';

/** With neither a repository nor an organization, it is the App's. */
export interface Hook {
  id: number;
  /** Without one, no delivery gets through. */
  url?: string;
  secret?: string;
  repository?: Repository;
  organization?: string;
  /** What a repository's or an organization's hook says of itself. `emit` sends regardless. */
  events?: string[];
  active?: boolean;
  /** Oldest first. */
  log: Attempt[];
}

export interface Attempt {
  item: Schemas['hook-delivery-item'];
  headers: Record<string, string>;
  /** Null if GitHub did not keep it. */
  body: string | null;
  atMs: number;
  /** Orders the attempts of one millisecond. */
  serial: number;
  /** The API shows it from then on. */
  visibleAtMs: number;
}

export interface EmitOptions {
  /** By default, every hook that covers the payload's repository. */
  hook?: Hook;
  /** Sends nothing, and logs a 502, or this status. */
  drop?: boolean | number;
  /** With `Infinity`, it shows only once the attempt's `visibleAtMs` is changed. */
  logAfterMs?: number;
  id?: Id | string;
  guid?: string;
  at?: Date;
}

const ANSWER_WITHIN_MS = 10 * SECOND;
/** Real delivery ids are above 2^53 too. */
const FIRST_ID = 3_800_000_000_000_000_000n;

/** How many attempts of a log come before this place. */
export function placeInLog(log: Attempt[], atMs: number, serial: number): number {
  let [low, high] = [0, log.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const other = log[middle] as Attempt;
    if ((other.atMs - atMs || other.serial - serial) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

function covers({ repository, organization }: Hook, payload: unknown): boolean {
  const { repository: about, organization: within } = object(payload);
  const fullName = text(object(about).full_name);
  if (repository) return repository.fullName === fullName;
  return [undefined, fullName?.split('/')[0], object(within).login].includes(organization);
}

function headersOf(hook: Hook, event: string, guid: string, body: string): Record<string, string> {
  const target = hook.repository ? 'repository' : hook.organization && 'organization';
  return {
    'Content-Type': 'application/json',
    'User-Agent': 'GitHub-Hookshot/simulated',
    'X-GitHub-Event': event,
    'X-GitHub-Delivery': guid,
    'X-GitHub-Hook-ID': String(hook.id),
    'X-GitHub-Hook-Installation-Target-Type': target ?? 'integration',
    'X-GitHub-Hook-Installation-Target-ID': String(hook.repository?.id ?? 1),
    ...(hook.secret && { 'X-Hub-Signature-256': sign(hook.secret, Buffer.from(body)) }),
  };
}

export function createWebhooks(closed: AbortSignal) {
  const hooks: Hook[] = [];
  let lastSerial = 0;

  async function post({ url }: Hook, headers: Record<string, string>, body: string) {
    if (url === undefined || closed.aborted) return 502;
    try {
      const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
      const response = await fetch(url, {
        method: 'POST',
        headers,
        body,
        signal,
        redirect: 'manual',
      });
      await response.arrayBuffer();
      return response.status;
    } catch {
      return 502;
    }
  }

  type About = Pick<Attempt['item'], 'guid' | 'event' | 'action' | 'redelivery'> &
    Pick<Attempt['item'], 'installation_id' | 'repository_id'>;

  async function attempt(hook: Hook, about: About, body: string, options: EmitOptions) {
    const { drop = false, logAfterMs = 0 } = options;
    const serial = ++lastSerial;
    const startedAtMs = Date.now();
    const atMs = options.at?.getTime() ?? startedAtMs;
    const headers = headersOf(hook, about.event, about.guid, body);
    const code = drop === false ? await post(hook, headers, body) : drop === true ? 502 : drop;
    const item = {
      ...about,
      id: toId(options.id ?? FIRST_ID + BigInt(serial)),
      delivered_at: timestamp(atMs),
      duration: (Date.now() - startedAtMs) / SECOND,
      status: code >= 200 && code < 300 ? 'OK' : `Invalid HTTP Response: ${code}`,
      status_code: code,
      throttled_at: null,
    };
    const visibleAtMs = Date.now() + logAfterMs;
    const logged: Attempt = { item, headers, body, atMs, serial, visibleAtMs };
    hook.log.splice(placeInLog(hook.log, atMs, serial), 0, logged);
    return logged;
  }

  return {
    hooks,
    appHook: () => hooks.find((hook) => !hook.repository && !hook.organization),
    organizationHook: (login?: string, id?: string) =>
      hooks.find((hook) => hook.organization === login && String(hook.id) === id),
    repositoryHook: (repository: Repository, id?: string) =>
      hooks.find((hook) => hook.repository === repository && String(hook.id) === id),

    addHook: (given: Partial<Hook> = {}): Hook => {
      const hook = { id: hooks.length + 1, log: [], ...given };
      hooks.push(hook);
      return hook;
    },

    /** Resolves once every hook has answered. All of them get the same GUID. */
    emit: async (event: string, payload: unknown, options: EmitOptions = {}) => {
      const { action, installation, repository } = object(payload);
      const idOf = (subject: unknown) => (object(subject).id as Id | undefined) ?? null;
      const about = {
        guid: options.guid ?? randomUUID(),
        event,
        action: text(action),
        redelivery: false,
        installation_id: idOf(installation),
        repository_id: idOf(repository),
      };
      const body = JSONStringify(payload);
      const to = options.hook ? [options.hook] : hooks.filter((hook) => covers(hook, payload));
      const attempts = await Promise.all(to.map((hook) => attempt(hook, about, body, options)));
      return { guid: about.guid, attempts };
    },

    redeliver: (hook: Hook, { item, body }: Attempt) =>
      attempt(hook, { ...item, redelivery: true }, body ?? '', {}),
  };
}

export type Webhooks = ReturnType<typeof createWebhooks>;
