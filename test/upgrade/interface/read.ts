import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pullRequestPayload } from '../../support/payloads.js';
import { createFolder, startProgram } from '../../support/process.js';
import { createInstallation, eventually } from '../installation.js';
import { exportedFacts } from './exports.js';
import { textOf } from './manual.js';
import { keyFacts, openApiFacts, schemaFacts } from './schemas.js';

const OBSERVER = new URL('observer.js', import.meta.url);
const VARIABLE = /\b[A-Z]+(_[A-Z]+)*\b/g;

/** All that can be seen of a build's interface, as the facts that `compare.ts` describes. */
export async function readInterface(build) {
  const installation = await createInstallation({
    workers: { service: { window: '2s', peakHours: { days: [] } } },
  });
  const { cli, sql } = installation;
  const factsFile = join(createFolder(), 'facts');
  const serving = await installation.start(build, 'serve', {
    NODE_OPTIONS: `--import=${OBSERVER.href}`,
    FACTS_FILE: factsFile,
  });
  const exported = exportedFacts(build);
  await eventually(async () => (await serving.api('health')).supervisor.state === 'running');

  // Some names appear only with a delivery or a project.
  await serving.post('pull_request', pullRequestPayload());
  await cli(build, ['project', 'add', 'shop', createFolder()]);
  const metrics = await metricFacts(build, serving);
  await eventually(async () => (await serving.api('health')).status === 'ok');
  const answers = [
    ...keyFacts('field GET /healthz 200', await serving.api('/healthz')),
    ...keyFacts('field GET /api/v1/health 200', await serving.api('health')),
    ...keyFacts('field status --json ', (await cli(build, ['status', '--json'])).json()),
    ...keyFacts('field plan --json ', (await cli(build, ['plan', '--json'])).json()),
  ];

  const facts = [
    ...exported,
    ...metrics,
    // Which problems there are is a matter of the moment.
    ...answers.filter(({ name }) => !name.includes('.problems[]')),
    ...readFileSync(factsFile, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    ...openApiFacts(await serving.api('openapi.json')),
    ...schemaFacts('setting ', (await cli(build, ['config', 'schema'])).json(), 'takes'),
    ...(await variableFacts(build)),
    ...(await loopFacts(installation.temporal, serving)),
    ...(await columnFacts(sql)),
  ];
  await serving.kill();
  return facts;
}

async function columnFacts(sql) {
  const columns = await sql(
    `SELECT table_name AS table, column_name AS column, udt_name AS type, is_nullable = 'YES' AS "isNullable"
     FROM information_schema.columns WHERE table_schema = 'public'`,
  );
  return columns.flatMap(({ table, column, type, isNullable }) => [
    { name: `table ${table}`, shownAs: [table] },
    ...[type, ...(isNullable ? ['null'] : [])].map((gives) => ({
      name: `column ${table}.${column}`,
      shownAs: [table, column],
      gives,
    })),
  ]);
}

/** A metric with no sample is left out of a scrape, so this waits for the slowest ones. */
async function metricFacts(build, serving) {
  const lastToAppear = [
    'certificate_expiry',
    'github_quota',
    'worker_cycles',
    'apply_lag',
    'destination_last_success',
    'destination_latency',
  ];
  const scrape = await eventually(async () => {
    const text = await serving.api('/metrics');
    const missing = lastToAppear.filter((name) => !text.includes(`\nhookwarden_${name}`));
    if (missing.length > 0) throw new Error(`${build} has no metric like ${missing.join(', ')}`);
    return !/^hookwarden_\w+_up{.*} 0$/m.test(text) && text;
  });
  const types = [...scrape.matchAll(/^# TYPE (\w+) (\w+)$/gm)];
  const samples = [...scrape.matchAll(/^(\w+){(.*)} /gm)];
  return [
    ...types.map(([, name, gives]) => ({ name: `metric ${name}`, shownAs: [name], gives })),
    ...samples.flatMap(([, name, labels]) =>
      [...labels.matchAll(/(\w+)="(?:[^"\\]|\\.)*"/g)].map(([, key]) => ({
        name: `label ${name} ${key}`,
        shownAs: [name.replace(/_(bucket|sum|count)$/, ''), key],
      })),
    ),
  ];
}

/** The variables that the code names, and what `config check` resolves when nothing is set. */
async function variableFacts(build) {
  const args = [join(build, 'dist/cli/main.js'), 'config', 'check', '--json'];
  const checked = await startProgram(process.execPath, args, { cwd: createFolder() }).ended;
  const { environment } = checked.json();
  const inCode = new Set(textOf(join(build, 'dist'), '.js').match(VARIABLE));
  // The names of the workers' checks are put together, and the refusal of a wrong one lists them.
  const cwd = createFolder({ '.env': `HEALTHCHECKSIO_${'9'.repeat(40)}=1` });
  const { stderr } = await startProgram(process.execPath, args, { cwd }).ended;
  return [
    ...stderr.match(VARIABLE).map((name) => ({ name: `variable ${name}` })),
    ...Object.entries(environment).map(([name, value]) => ({
      name: `variable ${name}`,
      default: value,
    })),
    // Some are read without being checked, such as those that choose a schedule file.
    ...[...inCode]
      .filter((name) => name.includes('_'))
      .map((name) => ({ name: `variable ${name}`, shownAs: [name] })),
  ];
}

/** Each loop's id and type, and the signals and queries that it tells the Web UI of. */
async function loopFacts(temporal, serving) {
  const { items } = await serving.api('workers?limit=100');
  const facts = [];
  for (const { workflowId: id } of items.filter(({ enabled }) => enabled)) {
    const handle = temporal.workflow.getHandle(id);
    const { definition } = await eventually(() => handle.query('__temporal_workflow_metadata'));
    const named = (kind, all = []) =>
      all.map(({ name }) => ({ name: `${kind} ${id} ${name}`, shownAs: [name] }));
    facts.push(
      { name: `loop ${id} of type ${definition.type}` },
      ...named('signal', definition.signalDefinitions),
      ...named('query', definition.queryDefinitions),
      ...keyFacts(`query ${id} status`, { ...(await handle.query('status')), lastRun: null }),
    );
  }
  return facts;
}
