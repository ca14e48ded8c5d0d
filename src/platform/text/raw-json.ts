// Reads JSON without building its values.

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_OBJECT, OPEN_LIST, CLOSE_OBJECT, CLOSE_LIST] =
  Buffer.from('"\\,:{[}]');

/** GitHub sends at most 25 MB, and its payloads have a key or a value for every 14 bytes or more. */
export const MAX_JSON_VALUES = 2_000_000;

/**
 * Whether parsing would build more than `limit` keys and values, which is what its time and memory
 * grow with. An empty object or list counts twice. A text too short for that is not read at all.
 */
export function hasMoreValuesThan(json: string, limit: number): boolean {
  if (json.length < limit) return false;
  let values = 1;
  for (let at = 0; at < json.length && values <= limit; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) {
      for (at++; at < json.length && json.charCodeAt(at) !== QUOTE; at++)
        if (json.charCodeAt(at) === BACKSLASH) at++;
    } else if (code === COMMA || code === COLON || code === OPEN_OBJECT || code === OPEN_LIST) {
      values++;
    }
  }
  return values > limit;
}

/** The bytes of one member's value in a JSON object that is known to be valid. The last one wins. */
export function rawMember(json: Buffer, name: string): Buffer | undefined {
  let found: Buffer | undefined;
  let depth = 0;
  let lastString: [start: number, end: number] = [0, 0];
  let valueStart: number | undefined;

  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      const start = at++;
      while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
      lastString = [start, at + 1];
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      depth++;
    } else if (depth === 1 && byte === COLON) {
      valueStart = JSON.parse(json.toString('utf8', ...lastString)) === name ? at + 1 : undefined;
    } else if (
      (depth === 1 && byte === COMMA) ||
      ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --depth === 0)
    ) {
      if (valueStart !== undefined) found = trim(json.subarray(valueStart, at));
    }
  }
  return found;
}

function trim(bytes: Buffer): Buffer {
  const isText = (byte: number) => byte > 0x20;
  return bytes.subarray(bytes.findIndex(isText), bytes.findLastIndex(isText) + 1);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
