import { JSONParse as parseWithBigInts } from 'json-with-bigint';
import { hasMoreValuesThan, MAX_JSON_VALUES } from '../../../platform/text/raw-json.js';
import { payloadBytes, type Delivery } from '../../deliveries/rules/delivery.js';
import { REPAIR_EVENT } from '../../deliveries/rules/repair-event.js';
import { subjectOfEvent } from '../../deliveries/rules/subject.js';
import { eventSnapshots, type Snapshots } from './event.js';
import { id, isObject, object, RoundedId, text, UnusablePayload, type Fields } from './fields.js';
import { repositoryName } from './repository.js';

export interface StoredDelivery extends Pick<Delivery, 'id' | 'event' | 'encoding' | 'receivedAt'> {
  body: Buffer | string;
}

type Named = Pick<Delivery, 'id' | 'event'>;

/** What the lists and the destinations' filters need. A dead delivery has as much as could be read. */
interface Facts {
  id: string;
  event: string;
  action: string | null;
  repositoryId: string | null;
  repository: string | null;
  subject: string | null;
  /** Of the events that make a pull request wait for the bot. */
  pullRequestId: string | null;
}

export type Reading = Facts &
  (
    | { state: 'applied'; receivedAt: Date; snapshots: Snapshots; parts: unknown[] }
    | { state: 'dead'; reason: string }
  );

export interface ParsedDelivery extends Pick<Delivery, 'id' | 'event' | 'receivedAt'> {
  payload: Fields;
}

export interface ReadOptions {
  maxValues?: number;
  /** Each gives one of the reading's `parts`. */
  readers?: { read?(delivery: ParsedDelivery): unknown }[];
}

/** Parses a delivery, which nothing has done before: to its snapshots, or to why it has none. */
export function readDelivery(
  delivery: StoredDelivery,
  { maxValues = MAX_JSON_VALUES, readers = [] }: ReadOptions = {},
): Reading {
  let facts = factsOf(delivery, {});
  function read(json: string, parse: (json: string) => unknown): Reading {
    const payload = parseObject(json, parse);
    facts = factsOf(delivery, payload);
    const snapshots = eventSnapshots(delivery.event, payload, delivery.receivedAt);
    const { id, event, receivedAt } = delivery;
    const parts = readers.map((reader) => reader.read?.({ id, event, receivedAt, payload }));
    return { state: 'applied', receivedAt, snapshots, parts, ...facts };
  }
  try {
    const json = payloadText(delivery);
    if (hasMoreValuesThan(json, maxValues)) {
      throw new UnusablePayload(
        `The payload has over ${maxValues} JSON keys and values, and was not parsed. ` +
          'Check what sent it, or raise intake.maxBodyValues and replay it.',
      );
    }
    try {
      return read(json, JSON.parse);
    } catch (error) {
      // The exact parser is many times slower, so it runs only for an id that needs it.
      if (error instanceof RoundedId) return read(json, parseWithBigInts);
      throw error;
    }
  } catch (error) {
    // The same bytes would throw again, and hold up every delivery behind them.
    const reason =
      error instanceof UnusablePayload
        ? error.message
        : `Reading the payload failed with a ${(error as Error).name}. Report it as a bug, and replay it once that is fixed.`;
    return { ...facts, state: 'dead', reason };
  }
}

/** For a delivery whose body must not be parsed again. */
export function unreadDelivery(delivery: Named, reason: string): Reading {
  return { ...factsOf(delivery, {}), state: 'dead', reason };
}

function payloadText({ body, encoding }: StoredDelivery): string {
  const payload = encoding === 'json' ? body : payloadBytes(Buffer.from(body), encoding);
  if (payload === undefined) {
    throw new UnusablePayload(
      'The form has no `payload` field. If the body is JSON, send it as application/json.',
    );
  }
  const json = payload.toString();
  // A payload saved by a Windows editor may start with a byte order mark.
  return json.startsWith('\ufeff') ? json.slice(1) : json;
}

function parseObject(json: string, parse: (json: string) => unknown): Fields {
  let payload: unknown;
  try {
    payload = parse(json);
  } catch {
    // The parser's own message quotes the text.
    throw new UnusablePayload('The payload is not valid JSON. Check what sent it.');
  }
  if (!isObject(payload)) {
    throw new UnusablePayload('The payload is JSON, but not an object. Check what sent it.');
  }
  return payload;
}

function factsOf({ id: guid, event }: Named, payload: Fields): Facts {
  const repository = object(payload.repository);
  return {
    id: guid,
    event,
    action: text(payload.action),
    repositoryId: id(repository.id),
    repository: repositoryName(repository),
    subject: subjectOfEvent(event, payload),
    pullRequestId:
      event === 'pull_request' || event === REPAIR_EVENT
        ? id(object(payload.pull_request).id)
        : null,
  };
}
