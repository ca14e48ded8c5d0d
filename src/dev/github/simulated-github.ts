/**
 * A stand-in for GitHub's REST API and webhooks, on loopback, for tests, benchmarks and the demo.
 *
 *     const github = await startSimulatedGitHub({ tokens: ['secret'] });   // at `github.url`
 *     const api = github.addRepository('acme/api', { id: 100 });           // on installation 7
 *     const run = github.addRun(api, { id: '9007199254740993', conclusion: 'cancelled' });
 *     github.addJob(run);                       // likewise addIssue, addPullRequest, addCheckRun, addStatus, addReview, addComment
 *     github.addHook({ url, secret });          // the App's; or give `repository` or `organization`
 *     await github.emit('ping', { zen: 'Hi' }, { drop: true });            // see `EmitOptions`
 *     const off = github.addFault({ path: /\/runs\//, status: 502, times: 2 });   // see `Fault`
 *
 * - **State** is plain objects, which the builders return. Change them at will: `run.status =
 *   'completed'`, `api.branches.main = sha`, `api.accessible = false`, `github.meta.hooks = []`.
 *   No such change sends a webhook. To send one, `emit` a payload made with the functions in bodies.ts.
 *   After `renameRepository`, the old name answers 301 to a read and 307 to a write.
 * - **Settings** can be changed while it runs, in `github.settings`.
 * - **Credentials**: a token sees every accessible repository, and an installation's token only its
 *   own. The App's JWT is for the App's routes, which take nothing else. An installation exists
 *   while a repository names it. `expireTokens()` ends every installation token.
 * - **Limits** count per caller: `token 1`, `app`, `installation 7`. `usageOf(caller).used = 4990`
 *   spends quota, and `limitHits` counts the refusals. A 304 and `/rate_limit` cost no quota. The
 *   secondary limit covers all routes together, which is stricter than GitHub's. The App itself has
 *   only that limit, and gets no rate limit headers.
 * - **`requests`** lists what was asked, in order of arrival.
 * - **Routes** are in api.ts, routes/ and manifest-flow.ts. Any other answers 404.
 */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { JSONParse, JSONStringify } from 'json-with-bigint';
import { HOUR, MINUTE } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { createApi } from './api.js';
import { createAuth, type Caller, type Credentials, type Unauthorized } from './auth.js';
import { createFaults, type LoggedRequest } from './faults.js';
import { createLimits, type LimitSettings } from './limits.js';
import { createManifestFlow } from './manifest-flow.js';
import { NOT_FOUND, refuse, type Reply } from './route.js';
import { createState } from './state.js';
import { createWebhooks } from './webhooks.js';

export interface SimulatedGitHubSettings extends Credentials, LimitSettings {
  port: number;
  /** `/api/v3` for an Enterprise Server. */
  prefix: string;
  latencyMs: number;
  /** How far back the delivery logs go. */
  logDays: number;
  /** Is given the webhook that each write through the API causes. Pass it on to `emit`. */
  onEvent?: (event: string, payload: object) => unknown;
}

type Encoded = Omit<Reply, 'body'> & { text: string };

const encode = ({ body, ...reply }: Reply): Encoded => ({
  ...reply,
  text: body === undefined ? '' : JSONStringify(body),
});

export async function startSimulatedGitHub(options: Partial<SimulatedGitHubSettings> = {}) {
  const settings: SimulatedGitHubSettings = {
    port: 0,
    prefix: '',
    tokens: [],
    latencyMs: 0,
    logDays: 3,
    primaryLimit: { limit: 5000, windowMs: HOUR },
    secondaryLimit: { points: 900, windowMs: MINUTE, concurrent: 100 },
    contentLimits: [
      { writes: 80, windowMs: MINUTE },
      { writes: 500, windowMs: HOUR },
    ],
    ...options,
  };
  const closing = new AbortController();
  const state = createState();
  const auth = createAuth(settings);
  const limits = createLimits(settings);
  const faults = createFaults();
  const webhooks = createWebhooks(closing.signal);
  const api = createApi({ settings, state, auth, limits, webhooks });
  const manifestFlow = createManifestFlow(settings, state, webhooks);
  const requests: LoggedRequest[] = [];

  function answer(
    { method, path, body }: LoggedRequest,
    url: URL,
    caller: Caller | Unauthorized,
    knownTag?: string,
  ) {
    if (!url.pathname.startsWith(settings.prefix)) return encode(NOT_FOUND);
    if (caller.kind === 'unauthorized') return encode(refuse(401, caller.message));
    if (path === '/rate_limit') return encode(api(method, path, url, caller));
    const refusal = limits.refusal(caller.name, method);
    if (refusal) return encode(refusal);
    const reply = encode(api(method, path, url, caller, body));
    if (reply.status === 200) {
      const etag = `W/"${createHash('sha1').update(reply.text).digest('hex')}"`;
      if (etag === knownTag) return { status: 304, headers: { etag }, text: '' };
      reply.headers = { ...reply.headers, etag };
    }
    limits.usageOf(caller.name).used++;
    return reply;
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const sent = await text(incoming);
    const url = new URL(`${origin}${incoming.url ?? '/'}`);
    const registering = manifestFlow(incoming.method, url, sent);
    if (registering) {
      requests.push({
        method: 'POST',
        path: url.pathname,
        query: {},
        caller: 'anonymous',
        status: registering.status,
      });
      return void response
        .writeHead(registering.status, registering.headers)
        .end(encode(registering).text);
    }
    const caller = auth.identify(incoming.headers.authorization);
    const request: LoggedRequest = {
      method: incoming.method ?? 'GET',
      path: url.pathname.slice(settings.prefix.length),
      query: Object.fromEntries(url.searchParams),
      caller: caller.name,
      status: null,
      ...(sent !== '' && { body: JSONParse(sent) as unknown }),
    };
    requests.push(request);
    const usage = limits.usageOf(request.caller);
    usage.inFlight++;
    response.once('close', () => usage.inFlight--);

    const fault = faults.take(request);
    const connection = fault && 'connection' in fault ? fault.connection : undefined;
    if (connection === 'hang') return;
    const reply: Encoded =
      fault && 'status' in fault
        ? encode(refuse(fault.status, fault.message ?? 'Simulated fault', fault.headers))
        : answer(request, url, caller, incoming.headers['if-none-match']);
    const bytes = Buffer.from(reply.text);
    const headers = {
      'content-type': 'application/json; charset=utf-8',
      'content-length': bytes.length,
      date: new Date(Date.now() + (settings.clockOffsetMs ?? 0)).toUTCString(),
      ...(caller.kind !== 'unauthorized' && limits.headers(caller.name)),
      ...reply.headers,
    };
    if (fault && 'during' in fault) await fault.during(request);
    if (settings.latencyMs > 0) await delay(settings.latencyMs);

    if (connection === 'drop') return void response.destroy();
    request.status = reply.status;
    response.writeHead(reply.status, headers);
    if (connection === 'cut')
      response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
    else response.end(bytes);
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch((error: unknown) => {
      if (!response.headersSent) response.writeHead(500, { 'content-type': 'application/json' });
      response.end(encode(refuse(500, describeError(error))).text);
    });
  });
  await once(server.listen(settings.port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url: `${origin}${settings.prefix}`,
    settings,
    requests,
    ...state,
    ...webhooks,
    addFault: faults.add,
    clearFaults: faults.clear,
    expireTokens: auth.expireTokens,
    usageOf: limits.usageOf,
    limitHits: limits.hits,
    async close(): Promise<void> {
      closing.abort();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
