import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pullRequestPayload } from '../../support/payloads.js';
import { createFolder, startProgram } from '../../support/process.js';
import { createInstallation, eventually } from '../installation.js';
import { exportedNames } from './exports.js';
import { keyNames, openApiNames, schemaNames } from './schemas.js';

const OBSERVER = new URL('observer.js', import.meta.url);
const VARIABLE = /\b[A-Z]+(_[A-Z]+)*\b/g;

/** Every public name of a build, each with its kind in front, such as `flag hookwarden status --json`. */
export async function readInterface(build) {
  const installation = await createInstallation({
    service: { window: '2s', peakHours: { days: [] } },
    scheduler: { host: 'test-host' },
  });
  const { github, cli, sql } = installation;
  const namesFile = join(createFolder(), 'names');
  const serving = await installation.start(build, 'serve', {
    NODE_OPTIONS: `--import=${OBSERVER.href}`,
    NAMES_FILE: namesFile,
  });
  const exported = exportedNames(build);
  await eventually(async () => (await serving.api('health')).supervisor.state === 'running');

  // Some names appear only with a delivery, a project or a backfill that is under way.
  await serving.post('pull_request', pullRequestPayload());
  await cli(build, ['project', 'add', 'shop', createFolder()]);
  github.addFault({ path: /pulls$/, status: 429, headers: { 'retry-after': '3600' } });
  const metrics = await metricNames(build, serving);
  await eventually(async () => (await serving.api('health')).status === 'ok');
  const answers = [
    ...keyNames('field GET /healthz 200', await serving.api('/healthz')),
    ...keyNames('field GET /api/v1/health 200', await serving.api('health')),
    ...keyNames('field status --json ', (await cli(build, ['status', '--json'])).json()),
    ...keyNames('field plan --json ', (await cli(build, ['plan', '--json'])).json()),
  ];
  await serving.api('backfill', {});
  await eventually(() => readFileSync(namesFile, 'utf8').includes('test-host'));

  const columns = await sql(
    `SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'`,
  );
  const names = [
    ...exported,
    ...metrics,
    // Which problems there are is a matter of the moment.
    ...answers.filter((name) => !name.includes('.problems[]')),
    ...readFileSync(namesFile, 'utf8').trim().split('\n'),
    ...openApiNames(await serving.api('openapi.json')),
    ...schemaNames('setting ', (await cli(build, ['config', 'schema'])).json()),
    ...(await variableNames(build)),
    ...(await handlerNames(installation.temporal, serving)),
    ...columns.flatMap(({ table_name: table, column_name: column }) => [
      `table ${table}`,
      `column ${table}.${column}`,
    ]),
  ];
  await serving.kill();
  return new Set(names);
}

/** A metric with no sample is left out of a scrape, so this waits for all that the first release has. */
async function metricNames(build, serving) {
  const lastToAppear = ['certificate_expiry', 'github_quota', 'worker_cycles', 'apply_lag'];
  const scrape = await eventually(async () => {
    const text = await serving.api('/metrics');
    const missing = lastToAppear.filter((name) => !text.includes(`\nhookwarden_${name}`));
    if (missing.length > 0) throw new Error(`${build} has no metric like ${missing.join(', ')}`);
    return !/^hookwarden_\w+_up{.*} 0$/m.test(text) && text;
  });
  return [...scrape.matchAll(/^(\w+)(?:{(.*)})? /gm)].flatMap(([, name, labels = '']) => [
    `metric ${name}`,
    ...[...labels.matchAll(/(\w+)="(?:[^"\\]|\\.)*"/g)].map(([, key]) => `label ${name} ${key}`),
  ]);
}

async function variableNames(build) {
  // The refusal of a name that is like none of ours lists them all.
  const cwd = createFolder({ '.env': `HEALTHCHECKSIO_${'9'.repeat(40)}=1` });
  const args = [join(build, 'dist/cli/main.js'), 'config', 'check'];
  const { stderr } = await startProgram(process.execPath, args, { cwd }).ended;
  // Those that it reads without checking them, such as the ones that choose a schedule file.
  const inCode = new Set(textOf(join(build, 'dist'), '.js').match(VARIABLE));
  const documented = textOf(join(build, 'docs'), '.md')
    .match(/(?<=`)[A-Z]+(_[A-Z]+)+(?=`)/g)
    .filter((name) => inCode.has(name));
  return [...stderr.match(VARIABLE), ...documented].map((name) => `variable ${name}`);
}

function textOf(folder, extension) {
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(extension))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n');
}

/** The signals and queries that each running workflow offers, as it tells the Web UI. */
async function handlerNames(temporal, serving) {
  const { items } = await serving.api('workers?limit=100');
  const loops = items.filter(({ enabled }) => enabled).map(({ workflowId }) => workflowId);
  const names = [];
  for (const id of ['supervisor', 'backfill', ...loops]) {
    const handle = temporal.workflow.getHandle(id);
    const { definition } = await eventually(() => handle.query('__temporal_workflow_metadata'));
    const { signalDefinitions = [], queryDefinitions = [] } = definition;
    names.push(
      `workflow-id ${id}`,
      ...signalDefinitions.map(({ name }) => `signal ${id} ${name}`),
      ...queryDefinitions
        .filter(({ name }) => !name.startsWith('__'))
        .map(({ name }) => `query ${id} ${name}`),
      ...Object.keys(await handle.query('status')).map((key) => `query ${id} status.${key}`),
    );
  }
  return names;
}
