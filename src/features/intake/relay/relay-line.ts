import { NAME_PATTERN, NAME_RULE, type Delivery } from '../../../core/deliveries/rules/delivery.js';
import { isObject } from '../../../core/state/snapshots/fields.js';
import { hasMoreValuesThan, MAX_JSON_VALUES, rawMember } from '../../../platform/text/raw-json.js';
import { Refusal } from '../refusal.js';

export type RelayLine = { id: string | number | null } & (
  { delivery: Delivery } | { refusal: Refusal }
);

/** Reads `{"id":…,"event":…,"payload":…}`. The id comes back even from a bad line, if it has one. */
export function parseRelayLine(
  line: Buffer,
  receivedAt: Date,
  maxValues = MAX_JSON_VALUES,
): RelayLine {
  const refuse = (id: RelayLine['id'], message: string) => ({
    id,
    refusal: new Refusal('bad_line', message),
  });
  let fields: unknown;
  try {
    let json = line.toString();
    if (hasMoreValuesThan(json, maxValues)) {
      // Such a payload is stored unparsed and checked when it is applied, as a webhook's is.
      json = withEmptyPayload(line);
      if (hasMoreValuesThan(json, maxValues))
        return refuse(null, `The line has over ${maxValues} JSON keys and values.`);
    }
    fields = JSON.parse(json);
  } catch {
    return refuse(
      null,
      'The line is not JSON. Send one object per line, with id, event and payload.',
    );
  }
  if (!isObject(fields))
    return refuse(null, 'The line must be an object with id, event and payload.');

  const { id, event, payload } = fields;
  if (typeof id !== 'string' && !(typeof id === 'number' && Number.isSafeInteger(id))) {
    return refuse(null, `id must be a string of ${NAME_RULE}.`);
  }
  if (!NAME_PATTERN.test(String(id))) return refuse(id, `id must be ${NAME_RULE}.`);
  if (typeof event !== 'string' || !NAME_PATTERN.test(event)) {
    return refuse(id, `event must be a string of ${NAME_RULE}.`);
  }
  // Cut from the line and not written anew, which would round ids above 2^53.
  const body =
    typeof payload === 'string'
      ? Buffer.from(payload)
      : isObject(payload) && rawMember(line, 'payload');
  if (!body) return refuse(id, 'payload must be an object, or a string that holds its JSON.');
  return {
    id,
    delivery: {
      id: String(id),
      event,
      source: 'relay',
      encoding: 'json',
      headers: {},
      receivedAt,
      body,
    },
  };
}

function withEmptyPayload(line: Buffer): string {
  const payload = rawMember(line, 'payload');
  if (payload?.toString('utf8', 0, 1) !== '{') return line.toString();
  const start = payload.byteOffset - line.byteOffset;
  return `${line.toString('utf8', 0, start)}{}${line.toString('utf8', start + payload.length)}`;
}
