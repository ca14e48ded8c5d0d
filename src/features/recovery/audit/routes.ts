import { z } from 'zod';
import { auditReport } from '../../../contracts/recovery.js';
import type { AdminParts } from '../../../core/feature.js';
import { SECOND } from '../../../platform/duration.js';
import type { Api } from '../../../platform/http/api.js';
import { timeParameter } from '../../../platform/http/schemas.js';
import { sendSlowAnswer } from '../../../platform/http/slow-answer.js';
import { audit } from './audit.js';

const KEEP_ALIVE_MS = 5 * SECOND;

export function auditRoutes(api: Api, { config, db, github, publisher, log }: AdminParts): void {
  api.post(
    '/audit',
    {
      schema: {
        summary: "Compare GitHub's delivery log with ours. A long log takes minutes",
        body: z
          .strictObject({
            since: timeParameter.optional().describe("By default, the whole of GitHub's log"),
            recover: z.boolean().optional().describe('Close the gap before answering'),
            wait: z
              .string()
              .optional()
              .describe('Give up recovering once nothing has arrived for this long: `1m`'),
            includeEarlier: z
              .boolean()
              .optional()
              .describe('Take deliveries from before Hookwarden was installed for gaps too'),
          })
          .nullish(),
        response: { 200: auditReport },
      },
    },
    ({ body }, reply) =>
      sendSlowAnswer(reply, KEEP_ALIVE_MS, async (signal) => {
        const since = body?.since === undefined ? undefined : new Date(body.since);
        return audit(
          { config, db, publisher, github: await github(), log, signal },
          { ...body, since },
        );
      }),
  );
}
