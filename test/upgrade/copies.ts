import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFolder } from '../support/process.js';

/** A copy of a build, with each `[from, to]` replaced in its code and its migrations. */
export function changedCopy(build, replacements) {
  const copy = createFolder();
  for (const name of ['node_modules', 'docs']) symlinkSync(join(build, name), join(copy, name));
  for (const name of ['dist', 'src', 'migrations', 'package.json', 'tsconfig.json']) {
    cpSync(join(build, name), join(copy, name), { recursive: true });
  }
  for (const folder of ['dist', 'src', 'migrations'].map((name) => join(copy, name))) {
    for (const file of readdirSync(folder, { recursive: true })) {
      if (!/\.(js|ts|sql)$/.test(file)) continue;
      const text = readFileSync(join(folder, file), 'utf8');
      const changed = replacements.reduce((sofar, [from, to]) => sofar.replaceAll(from, to), text);
      writeFileSync(join(folder, file), changed);
    }
  }
  return copy;
}

const END_OF_BUNDLE = '__TEMPORAL__ = __webpack_exports__;';
const TIMER_FIRST = `
  const { importWorkflows } = __TEMPORAL__;
  __TEMPORAL__.importWorkflows = () => Object.fromEntries(
    Object.entries(importWorkflows()).map(([type, workflow]) => [
      type,
      (...input) => (setTimeout(() => {}, 1), workflow(...input)),
    ]),
  );`;

/** A copy in which every workflow begins with a timer, so that it can replay no earlier history. */
export const withChangedWorkflows = (build) =>
  changedCopy(build, [[END_OF_BUNDLE, END_OF_BUNDLE + TIMER_FIRST]]);
