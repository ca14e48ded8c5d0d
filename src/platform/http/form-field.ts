const [SPACE, PERCENT, AMPERSAND, PLUS] = [0x20, 0x25, 0x26, 0x2b];
const HEX_DIGITS = Array.from({ length: 256 }, (_, byte) =>
  parseInt(String.fromCharCode(byte), 16),
);

/**
 * The first field of this name, which must be plain letters, in a URL-encoded form.
 * `URLSearchParams` and `querystring` build a string for each `+`, and take up to 35 times the form's size.
 */
export function formField(form: Buffer, name: string): Buffer | undefined {
  const spellings = [...Buffer.from(name)].map((byte) => {
    const hex = byte.toString(16);
    return `(?:\\x${hex}|%${hex}|%${hex.toUpperCase()})`;
  });
  const key = new RegExp(`(?:^\\??|&)${spellings.join('')}(?:=|(?=&|$))`).exec(
    form.toString('latin1'),
  );
  if (!key) return undefined;

  const start = key.index + key[0].length;
  const decoded = Buffer.alloc(form.length - start);
  const digit = (at: number) => HEX_DIGITS[form[at] ?? 0] ?? NaN;
  let length = 0;
  for (let at = start; at < form.length && form[at] !== AMPERSAND; at++) {
    const byte = form[at] ?? 0;
    const escaped = byte === PERCENT ? digit(at + 1) * 16 + digit(at + 2) : NaN;
    if (escaped >= 0) at += 2;
    decoded[length++] = escaped >= 0 ? escaped : byte === PLUS ? SPACE : byte;
  }
  // Through text, which replaces bytes that are not UTF-8.
  return Buffer.from(decoded.toString('utf8', 0, length));
}
