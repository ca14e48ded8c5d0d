// Compiles src/ into dist/, bundles the workflows, and writes the files that follow from the features.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const root = new URL('../', import.meta.url);
const path = (name) => fileURLToPath(new URL(name, root));
const load = (name) => import(new URL(name, root));

rmSync(path('dist'), { recursive: true, force: true });
// Types are checked by `npm run check`. Only a package needs the declarations, which take longest.
const declaration = String(!process.argv.includes('--no-declarations'));
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(
  process.execPath,
  [tsc, '--noCheck', '--declaration', declaration, '--project', path('.')],
  { stdio: 'inherit' },
);
chmodSync(path('dist/cli/main.js'), 0o755);

const { features } = await load('dist/app/features.js');
const { settingsJsonSchema } = await load('dist/runtime/config.js');
const schema = JSON.stringify(settingsJsonSchema(features), null, 2);
writeFileSync(path('hookwarden.schema.json'), `${schema}\n`);

// The SDK needs the workers' names and scopes, and must not load the features to get them.
const { workers } = await load('dist/app/workers.js');
writeFileSync(path('dist/workers.json'), JSON.stringify(workers, ['name', 'scope']));

// The list of features decides what the bundle holds, so a worker is listed in one place only.
const entry = path('dist/workflows/bundle-entry.js');
const { workflowType } = await load('dist/runtime/loops/contract.js');
const startable = features
  .flatMap(({ workers, workflows = {} }) => [
    ...Object.keys(workflows),
    ...workers.map(({ name }) => name),
  ])
  .concat('supervisor');
const lines = [
  ...[...startable, 'take-over'].map((name) => `export * from './${name}.js';`),
  `import { unknownType } from './unknown-type.js';`,
  `export default unknownType(${JSON.stringify(startable.map(workflowType))});`,
];
writeFileSync(entry, `${lines.join('\n')}\n`);
const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
const { code } = await bundleWorkflowCode({
  workflowsPath: entry,
  logger: new DefaultLogger('ERROR'),
});
writeFileSync(path('dist/workflow-bundle.js'), code);
