// Hands each pull request to a Temporal workflow of your own, which gets a signal whenever it changes.
// Run a worker that has the workflow `pullRequestWorkflow` on the task queue `pull-requests`.
import { Client, Connection } from '@temporalio/client';
import { connect, isMain } from 'hookwarden';

export function handOff(temporal) {
  // A signal may come twice, so it carries the whole state. It leaves out what people wrote, since
  // Temporal keeps every signal in its history.
  return async ({ pullRequest, checks, reviews, complete }) => {
    const { id, repository, number, state, headSha } = pullRequest;
    await temporal.workflow.signalWithStart('pullRequestWorkflow', {
      workflowId: `pull-request-${id}`,
      taskQueue: 'pull-requests',
      signal: 'changed',
      signalArgs: [{ repository, number, state, headSha, checks, reviews, complete }],
    });
  };
}

if (isMain(import.meta)) {
  const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
  const temporal = new Client({ connection, namespace: process.env.TEMPORAL_NAMESPACE });
  await (await connect()).bots.run('temporal-handoff', { concurrency: 8 }, handOff(temporal));
}
