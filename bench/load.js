// Real-sized signed payloads with distinct ids and subjects, sent over plain sockets. The generator shares its
// cores with what it measures, so it does as little as it can.
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECRET } from './rig.js';

const examples = createRequire(import.meta.url)('@octokit/webhooks-examples');
const FIRST_ID = 700_000_000_000;
const FIRST_NUMBER = 812_000_000;
/** A check run is about the pull request of the round before, which came this many events earlier. */
const CHECKED_ID = FIRST_ID - 5;
const shaOf = (id) => String(id).padStart(40, 'a');

/** Each event, the action to take, and where its subject is. */
const EVENTS = [
  ['workflow_job', 'queued', 'workflow_job'],
  ['workflow_run', 'requested', 'workflow_run'],
  ['check_run', 'completed', 'check_run'],
  ['pull_request', 'opened', 'pull_request'],
  ['push', undefined, undefined],
  ['issue_comment', 'created', 'issue'],
];

const templates = EVENTS.map(([event, action, key]) => {
  const payload = structuredClone(
    examples
      .find(({ name }) => name === event)
      .examples.find((example) => example.action === action),
  );
  const subject = key ? payload[key] : payload;
  // A job from years ago would keep the reapers busy, which is another benchmark.
  Object.assign(
    subject,
    { id: FIRST_ID },
    'number' in subject && { number: FIRST_NUMBER },
    event === 'push' && { ref: `refs/heads/${FIRST_NUMBER}` },
    key === 'pull_request' && { head: { ...subject.head, sha: shaOf(FIRST_ID) } },
    key === 'check_run' && { head_sha: shaOf(CHECKED_ID) },
    key === 'workflow_job' && { created_at: new Date().toISOString() },
  );
  const text = JSON.stringify(payload);
  // Every second piece is where the id or the number goes.
  const pieces = text.split(new RegExp(`(${FIRST_ID}|${CHECKED_ID}|${FIRST_NUMBER})`));
  return {
    event,
    bytes: Buffer.from(text),
    pieces: pieces.map((piece, at) => (at % 2 ? Number(piece) : Buffer.from(piece))),
  };
});

export const meanBytes = Math.round(
  templates.reduce((sum, { bytes }) => sum + bytes.length, 0) / templates.length,
);
/** Of each round of these events, how many make a row in a state table. */
export const ROUND = { events: EVENTS.length, stateRows: 4 };

let sequence = 0;

/** A signed request, as the pieces to write. `body` is a list of buffers. */
export function request(event, ...body) {
  const hmac = createHmac('sha256', SECRET);
  for (const piece of body) hmac.update(piece);
  const length = body.reduce((sum, piece) => sum + piece.length, 0);
  const guid = randomUUID();
  const head = `Host: bench\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\nX-GitHub-Event: ${event}\r\nX-GitHub-Delivery: ${guid}\r\nX-Hub-Signature-256: sha256=${hmac.digest('hex')}\r\n\r\n`;
  return { guid, head: Buffer.from(head), body };
}

/** Of the event that is named, or else of each in turn. */
export function nextRequest(only) {
  const { event, pieces } =
    templates.find(({ event }) => event === only) ?? templates[sequence % templates.length];
  sequence++;
  return request(
    event,
    ...pieces.map((piece) =>
      Buffer.isBuffer(piece) ? piece : Buffer.from(String(piece + sequence)),
    ),
  );
}

/** One kept-alive connection. `post` gives the answer's status and how long it took. */
export async function openConnection(url) {
  const { hostname, port, pathname } = new URL(url);
  const line = Buffer.from(`POST ${pathname} HTTP/1.1\r\n`);
  let answer = '';
  let settle = () => undefined;
  function onBytes(count, buffer) {
    answer += buffer.latin1Slice(0, count);
    const bodyAt = answer.indexOf('\r\n\r\n') + 4;
    const length = /content-length: (\d+)/i.exec(answer)?.[1];
    const whole = length ? answer.length >= bodyAt + Number(length) : answer.endsWith('0\r\n\r\n');
    if (bodyAt >= 4 && whole) settle(Number(answer.slice(9, 12)));
  }
  const onread = { buffer: Buffer.alloc(4096), callback: onBytes };
  const socket = connect({ host: hostname, port: Number(port), noDelay: true, onread });
  await once(socket, 'connect');
  socket.on('error', () => undefined).on('close', () => settle(0));
  return {
    post({ head, body }) {
      const startedAt = performance.now();
      answer = '';
      socket.cork();
      for (const piece of [line, head, ...body]) socket.write(piece);
      socket.uncork();
      return new Promise(
        (resolve) => (settle = (status) => resolve({ status, ms: performance.now() - startedAt })),
      );
    },
    close: () => socket.destroy(),
  };
}

/**
 * Posts until `count` are sent or `stop()` says so: as fast as answers come, or `perSecond`. With a
 * count, the requests are signed before the clock starts, since signing is GitHub's work.
 */
export async function sendLoad(
  url,
  { count = Infinity, stop = () => false, connections = 64, perSecond },
) {
  const signed = Array.from({ length: count === Infinity ? 0 : count }, nextRequest);
  const all = await Promise.all(Array.from({ length: connections }, () => openConnection(url)));
  const startedAt = performance.now();
  const times = [];
  let sent = 0;
  let refused = 0;
  await Promise.all(
    all.map(async (connection) => {
      while (sent < count && !stop()) {
        const turn = sent++;
        if (perSecond)
          await sleep(Math.max(0, startedAt + (1000 * turn) / perSecond - performance.now()));
        const { status, ms } = await connection.post(signed[turn] ?? nextRequest());
        if (status === 0) throw new Error(`${url} closed the connection.`);
        if (status >= 300) refused++;
        times.push(ms);
      }
      connection.close();
    }),
  );
  return { sent, refused, startedAt, p99Ms: quantile(times, 0.99), maxMs: quantile(times, 1) };
}

export function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(values.length * share) - 1)];
}
