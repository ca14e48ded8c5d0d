// Packs `hookwarden-client`: the files of dist/ that its two entry points reach, and the packages that those import.
//
//   npm run pack:client [-- <folder for the tarball>]
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const root = fileURLToPath(new URL('..', import.meta.url));
const own = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const ENTRIES = { '.': 'dist/client', './testing': 'dist/testing' };
/** Octokit loads these. They are pinned for the same reason as in `hookwarden`. */
const PINNED = [
  '@octokit/core',
  '@octokit/graphql',
  '@octokit/request',
  '@octokit/endpoint',
  '@octokit/request-error',
];

const files = new Set();
const packages = new Set(PINNED);

function follow(module, extension) {
  const file = module + extension;
  if (files.has(file)) return;
  files.add(file);
  const { importedFiles } = ts.preProcessFile(readFileSync(join(root, file), 'utf8'));
  for (const { fileName } of importedFiles) {
    if (fileName.startsWith('.'))
      follow(join(dirname(file), fileName.replace(/\.js$/, '')), extension);
    else if (!isBuiltin(fileName)) packages.add(/^(@[^/]+\/)?[^/]+/.exec(fileName)[0]);
  }
}
for (const entry of Object.values(ENTRIES))
  for (const extension of ['.js', '.d.ts']) follow(entry, extension);

const manifest = {
  name: 'hookwarden-client',
  description: "The client of Hookwarden's admin API, for writing bots",
  ...Object.fromEntries(['version', 'license', 'type', 'engines'].map((key) => [key, own[key]])),
  types: './dist/client.d.ts',
  exports: {
    ...Object.fromEntries(
      Object.entries(ENTRIES).map(([name, path]) => [
        name,
        { types: `./${path}.d.ts`, default: `./${path}.js` },
      ]),
    ),
    './package.json': './package.json',
  },
  dependencies: Object.fromEntries(
    [...packages].sort().map((name) => [name, own.dependencies[name]]),
  ),
};

const folder = mkdtempSync(join(tmpdir(), 'hookwarden-client-'));
try {
  for (const file of [...files, 'LICENSE']) cpSync(join(root, file), join(folder, file));
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  const destination = resolve(process.argv[2] ?? '.');
  execFileSync('npm', ['pack', '--loglevel=error', '--pack-destination', destination], {
    cwd: folder,
    stdio: 'inherit',
  });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
