const SUSPECT = /[\0\ud800-\udfff]/;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;

/** PostgreSQL's `text` and `jsonb` refuse NUL and lone surrogates. Each becomes U+FFFD. */
export function storableText(text: string): string {
  return SUSPECT.test(text)
    ? text.replaceAll('\0', '\ufffd').replace(LONE_SURROGATE, '\ufffd')
    : text;
}

/** JSON that `jsonb` accepts, whatever its strings hold. */
export function storableJson(value: unknown): string {
  const json = JSON.stringify(value);
  // Both come out as escapes. They are rare, and a replacer makes every value slow.
  if (!/\\u(0000|d[89a-f])/.test(json)) return json;
  return JSON.stringify(value, (_key, item: unknown) =>
    typeof item === 'string' ? storableText(item) : item,
  );
}

/** Writes out control and direction characters, so that text cannot steer a terminal. */
export function printableText(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** For the Temporal Web UI, which renders Markdown. An error's message must not become a link. */
export function asMarkdownText(text: string): string {
  return text.replace(/[\\`*_[\]<>!#|~]/g, '\\$&');
}

/** For a line of a report, into which other people's text must not bring lines of its own. */
export const onOneLine = (text: string) =>
  text.replace(/\s+/g, (space) => (/[\r\n]/.test(space) ? ' ' : space));
