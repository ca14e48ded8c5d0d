import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { BODY_ENCODINGS, DELIVERY_SOURCES } from '../../contracts/deliveries.js';
import type { Logger } from '../../platform/log.js';
import { MAX_BODY_BYTES, NAME_PATTERN, type Delivery } from './rules/delivery.js';

// The two formats on the queues. Messages outlive the process that wrote them, so a change to
// either must still read the old one.

const idList = z.array(z.string().regex(NAME_PATTERN));

export function encodeIds(ids: string[]): Buffer {
  return Buffer.from(JSON.stringify(ids));
}

export function decodeIds(messages: Buffer[], log: Logger): string[] {
  return messages.flatMap((message) => {
    try {
      return idList.parse(JSON.parse(message.toString()));
    } catch {
      log.warn({ bytes: message.length }, 'a message that is not a list of ids was dropped');
      return [];
    }
  });
}

const envelope = z.object({
  format: z.literal(1),
  id: z.string().regex(NAME_PATTERN),
  event: z.string().regex(NAME_PATTERN),
  source: z.enum(DELIVERY_SOURCES),
  encoding: z.enum(BODY_ENCODINGS),
  headers: z.record(z.string(), z.string()),
  heldFrom: z.union([z.ipv4(), z.ipv6()]).optional(),
  receivedAt: z.iso.datetime().transform((time) => new Date(time)),
});

/** A whole delivery: one line of JSON, then the body as gzip. */
export async function encodeDelivery({ body, ...fields }: Delivery): Promise<Buffer> {
  // The fastest level: GitHub is waiting, and JSON shrinks well at any.
  const packed = await promisify(gzip)(body, { level: 1, chunkSize: 256 * 1024 });
  return Buffer.concat([Buffer.from(`${JSON.stringify({ format: 1, ...fields })}\n`), packed]);
}

export async function decodeDelivery(message: Buffer): Promise<Delivery> {
  const lineEnd = message.indexOf('\n');
  const { id, event, source, encoding, headers, receivedAt, heldFrom } = envelope.parse(
    JSON.parse(message.toString('utf8', 0, lineEnd)),
  );
  const body = await promisify(gunzip)(message.subarray(lineEnd + 1), {
    maxOutputLength: MAX_BODY_BYTES,
  });
  return { id, event, source, encoding, headers, receivedAt, heldFrom, body };
}
