// The releases that the working tree must be able to take over from, and their builds.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Oldest first. A new release is one more line. */
// prettier-ignore
export const RELEASES = [
  { version: '0.1.0', commit: '162f220e140edd42256d5cec14e7058ebcec6b24' },
  { version: '0.2.0', commit: '18e88027be606f04c8e8c6e01190a9db510d1bba' },
];

export const WORKING_TREE = fileURLToPath(new URL('..', import.meta.url));

// Outside the checkout, where a release could resolve a package from our node_modules.
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hookwarden-releases');

/** The folder of a release, built with the dependencies of its own lock file on first use. */
export function buildRelease({ version, commit }) {
  const folder = join(CACHE, `${commit}-${process.platform}-${process.arch}`);
  if (existsSync(folder)) return folder;
  if (spawnSync('git', ['cat-file', '-e', commit], { cwd: WORKING_TREE }).status !== 0) {
    throw new Error(
      `Release ${version} is built from commit ${commit}, which this checkout's git history lacks. ` +
        'In a shallow clone, run `git fetch --unshallow`.',
    );
  }

  console.error(`Building release ${version} in ${folder}…`);
  mkdirSync(CACHE, { recursive: true });
  // Named last, so that a build that was cut off is never taken for a whole one.
  const draft = mkdtempSync(`${folder}-draft-`);
  const run = (cwd, command, ...args) =>
    execFileSync(command, args, { cwd, stdio: ['ignore', 2, 2] });
  try {
    run(WORKING_TREE, 'git', 'archive', '--output', join(draft, 'source.tar'), commit);
    run(draft, 'tar', '-xf', 'source.tar');
    run(draft, process.execPath, 'scripts/setup.js');
    // Another process may have built it meanwhile.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
