import type { KeyObject } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import {
  NAME_PATTERN,
  NAME_RULE,
  type BodyEncoding,
  type Delivery,
} from '../../core/deliveries/rules/delivery.js';
import { keptHeaders } from '../../core/deliveries/rules/kept-headers.js';
import { isSignedBy, parseSignature } from '../../core/deliveries/rules/signature.js';
import { formatDuration } from '../../platform/duration.js';
import type { Reservation } from './body-budget.js';
import { Refusal } from './refusal.js';

const ENCODINGS = new Map<string, BodyEncoding>([
  ['application/json', 'json'],
  ['application/x-www-form-urlencoded', 'form'],
]);

const BAD_SIGNATURE =
  "X-Hub-Signature-256 does not match. The hook's secret must equal GITHUB_WEBHOOK_SECRET.";

export interface WebhookOptions {
  secrets: readonly KeyObject[];
  bodyTimeoutMs: number;
}

/** Reads and verifies one request, or throws a refusal. What headers can settle comes first. */
export async function readWebhook(
  request: IncomingMessage,
  reservation: Reservation,
  { secrets, bodyTimeoutMs }: WebhookOptions,
): Promise<Delivery> {
  const { headers } = request;
  const announcedBytes = Number(headers['content-length'] ?? 0);
  reservation.announce(announcedBytes);
  const claimed = claimedSignature(headers);
  const encoding = bodyEncoding(headers);
  const id = nameIn(headers, 'X-GitHub-Delivery', 'bad_guid');
  const event = nameIn(headers, 'X-GitHub-Event', 'bad_event');

  const body = await readBody(request, reservation, bodyTimeoutMs);
  if (!isSignedBy(secrets, body, claimed)) throw new Refusal('bad_signature', BAD_SIGNATURE);

  const kept = keptHeaders(headers);
  return { id, event, source: 'webhook', encoding, headers: kept, receivedAt: new Date(), body };
}

function claimedSignature(headers: IncomingHttpHeaders): Buffer {
  const header = headers['x-hub-signature-256'];
  if (typeof header !== 'string' || header === '') {
    throw new Refusal(
      'missing_signature',
      'X-Hub-Signature-256 is missing. Give the hook a secret at GitHub.',
    );
  }
  const claimed = parseSignature(header);
  if (!claimed) throw new Refusal('bad_signature', BAD_SIGNATURE);
  return claimed;
}

function bodyEncoding(headers: IncomingHttpHeaders): BodyEncoding {
  const [type = ''] = (headers['content-type'] ?? '').split(';');
  const encoding = ENCODINGS.get(type.trim().toLowerCase());
  if (encoding) return encoding;
  throw new Refusal(
    'unsupported_type',
    `Content-Type must be ${[...ENCODINGS.keys()].join(' or ')}.`,
  );
}

function nameIn(
  headers: IncomingHttpHeaders,
  header: string,
  reason: 'bad_guid' | 'bad_event',
): string {
  const value = headers[header.toLowerCase()];
  if (typeof value === 'string' && NAME_PATTERN.test(value)) return value;
  throw new Refusal(reason, `${header} ${value ? `must be ${NAME_RULE}` : 'is missing'}.`);
}

function readBody(
  request: IncomingMessage,
  reservation: Reservation,
  timeoutMs: number,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    // With its listener gone the stream keeps flowing into nothing, so that a sender who is still
    // writing gets to read the refusal.
    const settle = (error?: Error) => {
      clearTimeout(timer);
      reservation.complete();
      request.off('data', onData).off('end', settle).off('close', onClose);
      if (error) reject(error);
      else resolve((chunks.length === 1 && chunks[0]) || Buffer.concat(chunks));
      chunks.length = 0;
    };
    const onData = (chunk: Buffer) => {
      try {
        reservation.take(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        settle(error as Refusal);
      }
    };
    const onClose = () =>
      settle(new Refusal('cut_off', 'The connection closed before the body was whole.'));
    const timer = setTimeout(() => {
      settle(
        new Refusal('timeout', `The body did not arrive within ${formatDuration(timeoutMs)}.`),
      );
    }, timeoutMs);
    reservation.onEvicted = settle;
    request.on('data', onData).on('end', settle).on('close', onClose);
  });
}
