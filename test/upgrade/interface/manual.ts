import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** These speak to those who change Hookwarden, and promise a user nothing. */
const FOR_DEVELOPERS = ['architecture.md', 'reference/what-is-tested.md'];

export function textOf(folder, extension, except = []) {
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(extension) && !except.includes(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n');
}

/** Each word that a build's manual sets as code, in a line or in a block. */
function manualWords(build) {
  const text = textOf(join(build, 'docs'), '.md', FOR_DEVELOPERS);
  const code = text.match(/```[^]*?```|`[^`\n]+`/g).join(' ');
  return new Set(code.match(/\w+/g));
}

/**
 * The facts that the manual shows. One with `shownAs` needs each of those words there. The rest come
 * from what the manual is generated from or refers to as a whole: the commands, the settings' schema,
 * the OpenAPI document and the SDK's types.
 */
export function shownBy(build, facts) {
  const words = manualWords(build);
  return facts.filter(({ shownAs = [] }) => shownAs.every((word) => words.has(word)));
}
