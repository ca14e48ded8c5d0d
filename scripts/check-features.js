// Deletes each feature but the intake in turn, as docs/architecture.md says to, and type-checks what is left.
// The files are only hidden from the compiler, so the checkout stays as it is.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const root = fileURLToPath(new URL('..', import.meta.url));
const LIST = join(root, 'src/app/features.ts');
const { fileNames, options } = ts.parseJsonConfigFileContent(
  ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile).config,
  ts.sys,
  root,
);
const importsOf = (file) =>
  ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')));

/** Its folder, and the files in activities/ and workflows/ that import a deleted file. */
function filesOf(feature) {
  const deleted = new Set(
    fileNames.filter((file) => file.startsWith(join(root, 'src/features', feature, '/'))),
  );
  const workers = fileNames.filter((file) =>
    /^src\/(activities|workflows)\//.test(file.slice(root.length)),
  );
  for (let size = 0; size < deleted.size;) {
    size = deleted.size;
    for (const file of workers)
      if (importsOf(file).some((it) => deleted.has(it))) deleted.add(file);
  }
  return deleted;
}

/** The list without the imports of deleted files, and without the line that uses them. */
function listWithout(deleted) {
  const lines = readFileSync(LIST, 'utf8').split('\n');
  const names = lines.flatMap((line) => {
    const [, name, from = ''] = /^import \{ (\w+) \} from '(.*)\.js';$/.exec(line) ?? [];
    return deleted.has(join(dirname(LIST), `${from}.ts`)) ? name : [];
  });
  return lines
    .filter((line) => !names.some((name) => new RegExp(`\\b${name}\\b`).test(line)))
    .join('\n');
}

const parsed = new Map();
function errorsWithout(deleted) {
  const host = ts.createCompilerHost(options);
  const { fileExists, getSourceFile } = host;
  host.fileExists = (file) => !deleted.has(file) && fileExists(file);
  host.getSourceFile = (file, version) => {
    if (file === LIST) return ts.createSourceFile(file, listWithout(deleted), version);
    if (!parsed.has(file)) parsed.set(file, getSourceFile(file, version));
    return parsed.get(file);
  };
  const left = fileNames.filter((file) => !deleted.has(file));
  const program = ts.createProgram(left, { ...options, noEmit: true, declaration: false }, host);
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host);
}

const chosen = process.argv.slice(2);
const all = readdirSync(join(root, 'src/features')).filter((name) => name !== 'intake');
for (const feature of chosen.length > 0 ? chosen : all) {
  const deleted = filesOf(feature);
  const errors = deleted.size === 0 ? 'There is no such feature.' : errorsWithout(deleted);
  console.log(
    `${errors ? 'FAIL' : 'ok  '}  without ${feature}, ${deleted.size} files${errors && `\n${errors}`}`,
  );
  if (errors) process.exitCode = 1;
}
