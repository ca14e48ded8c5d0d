import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The path of a file of this package. It is the same from `src/` and from `dist/`. */
export const packagePath = (file: string) =>
  fileURLToPath(new URL(`../../${file}`, import.meta.url));

export const VERSION = (
  JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string }
).version;
