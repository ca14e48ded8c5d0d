import { execFileSync } from 'node:child_process';
import { Client, Connection } from '@temporalio/client';
import { connect } from 'amqplib';
import { beforeAll, describe, expect, test } from 'vitest';
import { startProxy } from '../../support/proxy.js';
import { query } from '../../support/query.js';
import {
  createDatabase,
  createNamespace,
  createVhost,
  onFinished,
  temporalCli,
} from '../../support/services.js';

test('a database has the schema unless it is asked for empty', async () => {
  const text = `SELECT to_regclass('github_deliveries') IS NOT NULL AS found`;
  expect(await query(await createDatabase(), text)).toEqual([{ found: true }]);
  expect(await query(await createDatabase({ migrated: false }), text)).toEqual([{ found: false }]);
});

describe('a database made in beforeAll', () => {
  let url;
  beforeAll(async () => {
    url = await createDatabase();
  });

  test.each([1, 2])('is there for test %i', async () => {
    expect(await query(url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });
});

test('virtual hosts do not share queues', async () => {
  const counts = [];
  for (const url of [await createVhost(), await createVhost()]) {
    const connection = await connect(url);
    const channel = await connection.createConfirmChannel();
    counts.push((await channel.assertQueue('same', { durable: true })).messageCount);
    channel.sendToQueue('same', Buffer.from('x'));
    await channel.waitForConfirms();
    await connection.close();
  }
  expect(counts).toEqual([0, 0]);
});

test('a namespace takes a workflow at once, and the CLI sees it', async () => {
  const { address, namespace } = await createNamespace();
  const connection = await Connection.connect({ address });
  onFinished(() => connection.close());
  const client = new Client({ connection, namespace });
  await client.workflow.start('example', { workflowId: 'first', taskQueue: 'nobody' });

  const flags = ['--address', address, '--namespace', namespace, '--output', 'json'];
  const output = execFileSync(temporalCli, ['workflow', 'describe', '-w', 'first', ...flags]);
  expect(JSON.parse(String(output)).workflowExecutionInfo.type.name).toBe('example');
});

test('the proxy refuses when down, is silent when hung, and recovers from both', async () => {
  const proxy = await startProxy(await createDatabase({ migrated: false }));
  await proxy.down();
  await expect(query(proxy.url, 'SELECT 1')).rejects.toMatchObject({ code: 'ECONNREFUSED' });

  await proxy.hang();
  const held = query(proxy.url, 'SELECT 1 AS one');
  await expect(query(proxy.url, 'SELECT 1', 200)).rejects.toThrow('timeout');

  await proxy.up();
  expect(await held).toEqual([{ one: 1 }]);
});
