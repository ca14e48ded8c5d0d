import { z } from 'zod';
import { backfillReport, startedBackfill } from '../../contracts/backfill.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { Problem } from '../../platform/http/problem.js';
import { controlBackfill, OtherBackfillError } from './control.js';

export function backfillRoutes(api: Api, { db, temporal }: AdminParts): void {
  const control = controlBackfill(temporal, db);

  api.post(
    '/backfill',
    {
      schema: {
        summary: 'Start a backfill, or attach to the one that is running',
        body: z
          .strictObject({
            repository: z
              .string()
              .optional()
              .describe('`owner/name`. By default, every repository'),
            dryRun: z.boolean().optional(),
          })
          .nullish(),
        response: { 202: startedBackfill },
      },
    },
    async ({ body }, reply) => {
      const started = await control.start(body ?? {}).catch((error: unknown) => {
        throw error instanceof OtherBackfillError ? new Problem(409, error.message) : error;
      });
      return reply.code(202).send(started);
    },
  );

  api.get(
    '/backfill',
    { schema: { summary: 'How the latest backfill stands', response: { 200: backfillReport } } },
    async () => {
      const report = await control.get();
      if (!report)
        throw new Problem(404, 'Temporal remembers no backfill. POST here to start one.');
      return report;
    },
  );

  api.post(
    '/backfill/cancel',
    {
      schema: {
        summary: 'End the backfill that is running. What it has written stays',
        response: {
          200: z.object({ cancelled: z.boolean().describe('False if none was running') }),
        },
      },
    },
    async () => ({ cancelled: await control.cancel() }),
  );
}
