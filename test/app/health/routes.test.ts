import Fastify from 'fastify';
import { expect, test } from 'vitest';
import { healthzRoute } from '../../../src/app/health/routes.js';
import { judgeHealth } from '../../../src/app/health/rules/judge.js';

test('/healthz names neither the repository of a loop nor its error', async () => {
  const loop = { worker: 'issue-poller', repository: 'acme/secret', planned: true };
  const loops = new Map([
    ['worker:issue-poller:acme/secret', { kind: 'failed', detail: 'secret' }],
  ]);
  const report = judgeHealth(
    [{ ...loop, sleepMs: 1, thresholdMs: 1 }],
    { down: {}, failureCounts: {}, loops },
    { failedCycles: 3, backgroundTasks: [] },
    { nowMs: 0, graceFromMs: 0 },
  );
  const app = Fastify();
  healthzRoute(app, { report: () => Promise.resolve(report) });
  const { statusCode, body } = await app.inject('/healthz');
  expect(statusCode).toBe(503);
  expect(body).toContain('issue-poller of a repository ended');
  expect(body).not.toContain('secret');
});
