import { z } from 'zod';
import { explanation } from '../../contracts/why.js';
import type { AdminParts } from '../../core/feature.js';
import { REFERENCE_FORMS } from '../../core/why/reference.js';
import type { Api } from '../../platform/http/api.js';
import { explain } from './explain.js';

export function whyRoutes(api: Api, parts: AdminParts): void {
  api.get(
    '/why',
    {
      schema: {
        summary: 'Say what state a thing is in, why, and what happens next and when',
        description: 'A thing that is not known gets a 200 too, with the kind `unknown`.',
        querystring: z.strictObject({ thing: z.string().max(2000).describe(REFERENCE_FORMS) }),
        response: { 200: explanation },
      },
    },
    ({ query }) => explain(parts, query.thing),
  );
}
