import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { formatDuration } from '../../../platform/duration.js';
import type { Logger } from '../../../platform/log.js';
import type { Reservation, BodyBudget } from '../body-budget.js';
import type { Acceptance, Intake } from '../intake.js';
import { Refusal, type RefusalReason } from '../refusal.js';
import { parseRelayLine } from './relay-line.js';
import { listenOnSocket } from './socket-file.js';

const NEWLINE = 0x0a;

export interface RelayOptions {
  path: string;
  intake: Intake;
  budget: BodyBudget;
  lineTimeoutMs: number;
  maxValues: number;
  count: (outcome: Acceptance | RefusalReason) => void;
  log: Logger;
}

/** The `queue-relay`: one JSON line in, and one out once the delivery is durable, in order. */
export async function startRelay(options: RelayOptions): Promise<{ close(): Promise<void> }> {
  const connections = new Map<Socket, { busy: boolean }>();
  let closing = false;
  // Half open, because a short-lived client ends its side and then waits for the reply.
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const state = { busy: false };
    connections.set(socket, state);
    socket.on('close', () => connections.delete(socket));
    socket.on('error', (err) => options.log.debug({ err }, 'a relay client went away'));
    serveConnection(socket, options, state, () => closing).then(
      () => socket.destroySoon(),
      () => socket.destroy(),
    );
  });
  await listenOnSocket(server, options.path);

  return {
    async close() {
      closing = true;
      const closed = once(server.close(), 'close');
      for (const [socket, { busy }] of connections) if (!busy) socket.destroy();
      await closed;
    },
  };
}

/** A line as far as it has arrived. Once refused it holds nothing, and is skipped to its end. */
interface Line {
  parts: Buffer[];
  reservation: Reservation;
  refusal?: Refusal;
  timer?: NodeJS.Timeout;
}

function newLine(budget: BodyBudget): Line {
  const line: Line = { parts: [], reservation: budget() };
  line.reservation.onEvicted = (refusal) => drop(line, refusal);
  return line;
}

function drop(line: Line, refusal: Refusal): void {
  line.reservation.release();
  Object.assign(line, { parts: [], refusal });
}

async function serveConnection(
  socket: Socket,
  { intake, budget, lineTimeoutMs, maxValues, count }: RelayOptions,
  state: { busy: boolean },
  isClosing: () => boolean,
): Promise<void> {
  let line = newLine(budget);

  function refuse(id: unknown, refusal: Refusal): string {
    count(refusal.reason);
    return `${JSON.stringify({ id, ok: false, error: refusal.message })}\n`;
  }

  function append(part: Buffer): void {
    if (line.refusal || part.length === 0) return;
    try {
      line.reservation.take(part.length);
      line.parts.push(part);
    } catch (error) {
      drop(line, error as Refusal);
    }
  }

  async function answer({ parts, reservation, refusal, timer }: Line): Promise<string> {
    clearTimeout(timer);
    reservation.complete();
    let id: unknown = null;
    try {
      if (refusal) throw refusal;
      const bytes = Buffer.concat(parts.splice(0));
      if (bytes.every((byte) => byte <= 0x20)) return '';
      const parsed = parseRelayLine(bytes, new Date(), maxValues);
      id = parsed.id;
      if ('refusal' in parsed) throw parsed.refusal;
      count(await intake.accept(parsed.delivery));
      return `${JSON.stringify({ id, ok: true })}\n`;
    } catch (error) {
      if (error instanceof Refusal) return refuse(id, error);
      throw error;
    } finally {
      reservation.release();
    }
  }

  /** Lines that came together share a commit. Nothing more is read until they are answered. */
  async function reply(answers: Promise<string>[]): Promise<void> {
    state.busy = true;
    const text = (await Promise.all(answers)).join('');
    state.busy = false;
    if (text !== '') await new Promise((resolve) => socket.write(text, resolve));
  }

  function onStall(): void {
    const message = `The line was not ended with a newline within ${formatDuration(lineTimeoutMs)}.`;
    socket.write(refuse(null, new Refusal('timeout', message)));
    socket.destroySoon();
  }

  try {
    for await (const chunk of socket.iterator({
      destroyOnReturn: false,
    }) as AsyncIterable<Buffer>) {
      const answers: Promise<string>[] = [];
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
        append(chunk.subarray(start, end));
        answers.push(answer(line));
        line = newLine(budget);
      }
      append(chunk.subarray(start));
      await reply(answers);
      if (isClosing()) return;
      if (start < chunk.length) line.timer ??= setTimeout(onStall, lineTimeoutMs);
    }
    await reply([answer(line)]);
  } finally {
    clearTimeout(line.timer);
    line.reservation.release();
  }
}
