import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Whether Node.js was started with this module, also through a symlink. Give it `import.meta`. */
export function isMain({ url }: { url: string }): boolean {
  try {
    // As Node.js finds its main module, whose name may lack the extension.
    const main = createRequire(url).resolve(resolve(process.argv[1] ?? ''));
    return process.argv[1] !== undefined && realpathSync(main) === realpathSync(fileURLToPath(url));
  } catch {
    return false;
  }
}
