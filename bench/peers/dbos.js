// The peer of a named bot: DBOS, with one workflow of one step for each key, 32 at a time. It starts
// them directly, which is its fastest way, since a queue of its own would add polling and two writes.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { DBOS } from '@dbos-inc/dbos-sdk';
import pMap from 'p-map';

const handle = DBOS.registerWorkflow(
  (key) => DBOS.runStep(async () => ({ key }), { name: 'step' }),
  { name: 'handle' },
);
DBOS.setConfig({ name: 'peer', systemDatabaseUrl: process.env.DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

// `/<round>/<count>` answers once that many have run.
const server = createServer(async (request, response) => {
  const [, round, count] = request.url.split('/');
  const call = async (_, key) =>
    (await DBOS.startWorkflow(handle, { workflowID: `${round} ${key}` })(key)).getResult();
  await pMap(Array.from({ length: Number(count) }), call, { concurrency: 32 });
  response.end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
console.error(
  JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${server.address().port}` }),
);
