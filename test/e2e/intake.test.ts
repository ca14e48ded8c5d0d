import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { pullRequestPayload, webhookExamples } from '../support/payloads.js';
import { createSystem, SECRET, TOKEN } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const MIB = 1024 * 1024;

async function refusals(system, reason) {
  const { body } = await system.api('/metrics');
  return Number(new RegExp(`hookwarden_refusals_total{reason="${reason}"} (\\d+)`).exec(body)[1]);
}

/** Sends a request's head and the start of its body, and then nothing. */
async function stall(system, bodyBytes, sentBytes) {
  const socket = connect(Number(new URL(system.addresses.webhookUrl).port), '127.0.0.1');
  await once(socket, 'connect');
  const head = [
    'POST /webhooks/github HTTP/1.1',
    'Host: test',
    'Content-Type: application/json',
    `Content-Length: ${bodyBytes}`,
    'X-GitHub-Event: ping',
    `X-GitHub-Delivery: ${randomUUID()}`,
    `X-Hub-Signature-256: sha256=${'0'.repeat(64)}`,
  ];
  socket.on('error', () => undefined);
  await new Promise((resolve) =>
    socket.write(`${head.join('\r\n')}\r\n\r\n${' '.repeat(sentBytes)}`, resolve),
  );
  return socket;
}

describe('with all services up', () => {
  let system, server;
  beforeAll(async () => {
    system = await createSystem({
      migrated: false,
      env: { GITHUB_WEBHOOK_SECRET_PREVIOUS: 'the old one', LOG_LEVEL: 'debug' },
    });
    server = await system.startProcess();
  });

  it('has committed a delivery when it answers 202, and then shows the pull request', async () => {
    const { id, status } = await system.post(
      'pull_request',
      pullRequestPayload({ id: 11, title: 'First' }),
    );
    expect(status).toBe(202);
    expect(await system.deliveryRow(id)).toMatchObject({ event: 'pull_request' });
    await system.delivery(id);
    const { body } = await system.api('pull-requests?repository=acme/api');
    expect(body.items).toContainEqual(
      expect.objectContaining({ id: '11', title: 'First', processingState: 'NEW' }),
    );
  });

  it.each([
    ['application/json; charset=utf-8', (json) => json],
    ['Application/JSON', (json) => json],
    [
      'application/x-www-form-urlencoded',
      (json) => new URLSearchParams({ payload: json }).toString(),
    ],
    [
      'application/x-www-form-urlencoded;charset=UTF-8',
      (json) => `payload=${encodeURIComponent(json)}`,
    ],
  ])('takes %s, and keeps the bytes', async (type, encode) => {
    const json = '{ "zen": "a+b & 100% ünï 🎉" }';
    const { id } = await system.post('ping', encode(json), { headers: { 'content-type': type } });
    expect((await system.delivery(id)).body.toString()).toBe(encode(json));
    expect((await system.api(`deliveries/${id}/payload`)).body).toEqual(JSON.parse(json));
  });

  it('takes the previous secret', async () => {
    expect((await system.post('ping', {}, { secret: 'the old one' })).status).toBe(202);
  });

  it.each([
    ['bad_signature', 401, { secret: 'another' }],
    ['bad_signature', 401, { headers: { 'x-hub-signature-256': 'sha256=abc' } }],
    ['missing_signature', 401, { headers: { 'x-hub-signature-256': undefined } }],
    ['bad_guid', 400, { headers: { 'x-github-delivery': undefined } }],
    ['bad_guid', 400, { headers: { 'x-github-delivery': 'g'.repeat(201) } }],
    ['bad_event', 400, { headers: { 'x-github-event': undefined } }],
    ['unsupported_type', 415, { headers: { 'content-type': 'text/plain' } }],
    ['unsupported_type', 415, { headers: { 'content-type': 'constructor' } }],
    ['unsupported_type', 415, { headers: { 'content-type': undefined } }],
  ])('refuses and counts %s with %i', async (reason, status, options) => {
    const before = await refusals(system, reason);
    const answer = await system.post('ping', {}, options);
    expect(answer).toMatchObject({ status, body: { status } });
    expect(await system.deliveryRow(answer.id)).toBeUndefined();
    expect(await refusals(system, reason)).toBe(before + 1);
  });

  it('applies a 25 MB payload, and answers 413 one byte past 32 MiB', async () => {
    const payload = pullRequestPayload({ id: 25, body: randomBytes(12_500_000).toString('hex') });
    const { id } = await system.post('pull_request', payload);
    expect((await system.delivery(id)).body.equals(Buffer.from(JSON.stringify(payload)))).toBe(
      true,
    );
    expect((await system.post('ping', Buffer.alloc(32 * MIB + 1, ' '))).status).toBe(413);
  });

  it('stores and applies a GUID once when copies race across two processes', async () => {
    const first = system.addresses.webhookUrl;
    const { adminUrl } = system.addresses;
    const second = await system.startProcess('server');
    const ids = Array.from({ length: 30 }, () => randomUUID());
    const copies = ids.flatMap((id, index) =>
      [first, second.webhookUrl, first, second.webhookUrl].map((url) =>
        system.post('pull_request', pullRequestPayload({ id: 1000 + index }), { id, url }),
      ),
    );
    expect(new Set((await Promise.all(copies)).map(({ status }) => status))).toEqual(
      new Set([202]),
    );
    Object.assign(system.addresses, { webhookUrl: first, adminUrl });
    for (const id of ids) await system.delivery(id);
    // A second application would have made the row UPDATED.
    expect(
      await system.db.query(
        `SELECT processing_state, count(*)::int FROM github_pull_requests WHERE id >= 1000 GROUP BY 1`,
      ),
    ).toEqual([{ processing_state: 'NEW', count: 30 }]);
  });

  it('keeps a signed body that is not JSON as dead, with the reason, and goes on', async () => {
    const [bad, good] = await Promise.all([system.post('push', '{"cut'), system.post('ping', {})]);
    expect((await system.delivery(bad.id, 'dead')).reason).toMatch(/JSON/);
    await system.delivery(good.id);
  });

  it("applies all of Octokit's example payloads", async () => {
    const ids = [];
    for (const { name, examples } of webhookExamples) {
      const answers = await Promise.all(examples.map((payload) => system.post(name, payload)));
      ids.push(...answers.map(({ id }) => id));
    }
    expect(ids.length).toBeGreaterThan(300);
    await expect
      .poll(() =>
        system.db.query(
          'SELECT state, count(*)::int FROM github_deliveries WHERE id = ANY($1) GROUP BY 1',
          [ids],
        ),
      )
      .toEqual([{ state: 'applied', count: ids.length }]);
  });

  it('serves only the webhook route and /readyz in public, and the API only with the token', async () => {
    const { origin } = new URL(system.addresses.webhookUrl);
    expect((await fetch(`${origin}/readyz`)).status).toBe(200);
    expect(
      (
        await fetch(`${origin}/api/v1/deliveries`, {
          headers: { authorization: `Bearer ${TOKEN}` },
        })
      ).status,
    ).toBe(404);
    for (const path of ['deliveries', '/metrics', 'openapi.json', '/api/v1/%64eliveries']) {
      const refused = await system.api(path, { token: 'wrong' });
      expect([refused.status, refused.headers.get('content-type')]).toEqual([
        401,
        expect.stringContaining('problem+json'),
      ]);
    }
    expect(Object.keys((await system.api('openapi.json')).body.paths).join()).toContain(
      '/workers/{name}/run',
    );
  });

  it('has put no secret and no payload in its log or in workflow history', async () => {
    const { id } = await system.post(
      'pull_request',
      pullRequestPayload({ id: 12, title: 'private words' }),
    );
    await system.delivery(id);
    const history = await system.temporal.client.workflow
      .getHandle('worker:service')
      .fetchHistory();
    const inputs = history.events.flatMap(
      (event) => event.activityTaskScheduledEventAttributes?.input.payloads ?? [],
    );
    const written =
      server.output.stderr + inputs.map(({ data }) => Buffer.from(data).toString()).join();
    const passwords = [system.databaseUrl, system.amqpUrl].map((url) => new URL(url).password);
    for (const secret of [SECRET, TOKEN, 'private words', ...passwords])
      expect(written).not.toContain(secret);
  });
});

it('times out a stalled body', async () => {
  const system = await createSystem({ settings: { intake: { bodyTimeout: '300ms' } } });
  await system.start('server');
  expect(await text(await stall(system, 100, 10))).toMatch(/^HTTP\/1.1 408/);
  expect(await refusals(system, 'timeout')).toBe(1);
});

it('answers 503 past the memory bound, keeps room for small bodies, and recovers', async () => {
  const system = await createSystem({
    settings: { intake: { maxInFlightMiB: 8, bodyTimeout: '2m', stallAfter: '2m' } },
  });
  await system.start('server');
  const large = JSON.stringify({ zen: 'z'.repeat(2 * MIB) });
  let holder;
  // Whichever of the two bodies passes the bound is refused, so the one that stalls must be first.
  await waitFor(async () => {
    holder?.destroy();
    holder = await stall(system, 5.5 * MIB, 5 * MIB);
    return (await system.post('ping', large)).status === 503;
  });
  expect(await refusals(system, 'overloaded')).toBeGreaterThan(0);
  expect((await system.post('ping', {})).status).toBe(202);
  holder.destroy();
  await waitFor(async () => (await system.post('ping', large)).status === 202);
});

it('lets stalled requests and relay lines give way to a delivery', async () => {
  const system = await createSystem({
    env: { RELAY_SOCKET: 'relay.sock' },
    settings: { intake: { maxInFlightMiB: 4, bodyTimeout: '2m', stallAfter: '10ms' } },
  });
  await system.start('server');
  const relay = connect(join(system.folder, 'relay.sock'));
  await new Promise((resolve) => relay.write('x'.repeat(MIB), resolve));
  const request = await stall(system, MIB, MIB - 1);
  // It fits only once both are gone.
  const large = JSON.stringify({ zen: 'z'.repeat(2.9 * MIB) });
  await waitFor(
    async () =>
      (await system.post('ping', large)).status === 202 && (await refusals(system, 'stalled')) > 0,
  );
  expect(await text(request)).toMatch(/^HTTP\/1.1 408/);
  expect(JSON.parse(await text(relay.end('\n'))).error).toContain('stalled');
});

it('says which port is taken, and exits 1', async () => {
  const system = await createSystem();
  const { port } = new URL((await system.start('server')).webhookUrl);
  const second = await system.spawn(['server'], { PORT: port }).ended;
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is taken`),
  });
});
