import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { withDeadline } from '../deadline.js';
import { SECOND } from '../duration.js';
import { Problem } from '../http/problem.js';
import { fullPage, HTML_TYPE, type Menu, type View, type Visit } from './layout.js';
import { formOf } from './login.js';
import { ownPage } from './paths.js';
import type { Sessions } from './session.js';

const PAGE_DEADLINE_MS = 5 * SECOND;

export type Site = ReturnType<typeof createSite>;

/** How pages, buttons and downloads are added. A schema covers the path and the query or form. */
export function createSite(scope: FastifyInstance, sessions: Sessions, menu: Menu) {
  return {
    page<Input>(
      route: string,
      schema: z.ZodType<Input>,
      render: (input: Input, visit: Visit) => Promise<View>,
    ) {
      scope.get(route, async (request, reply) => {
        const visit = { address: ownPage(request.url), csrf: sessions.csrfOf(request) ?? '' };
        const rendering = render(inputOf(request, schema), visit);
        const view = await withDeadline(rendering, PAGE_DEADLINE_MS, 'PostgreSQL');
        if (view.refreshSeconds) void reply.header('refresh', view.refreshSeconds);
        return reply.type(HTML_TYPE).send(fullPage(view, visit, menu, sessions.takeNotice(reply)));
      });
    },

    /** `act` returns what it did, which is then shown on the page that the button was on. */
    action<Input>(route: string, schema: z.ZodType<Input>, act: (input: Input) => Promise<string>) {
      scope.post(route, async (request, reply) => {
        sessions.leaveNotice(reply, await act(inputOf(request, schema)));
        return reply.redirect(ownPage(formOf(request).back), 303);
      });
    },

    download<Input>(
      route: string,
      schema: z.ZodType<Input>,
      read: (input: Input) => Promise<{ name: string; bytes: Buffer }>,
    ) {
      scope.get(route, async (request, reply: FastifyReply) => {
        const { name, bytes } = await read(inputOf(request, schema));
        return reply
          .type('application/octet-stream')
          .header('content-disposition', `attachment; filename="${name.replace(/[^\w.-]/g, '_')}"`)
          .send(bytes);
      });
    },
  };
}

function inputOf<Input>(request: FastifyRequest, schema: z.ZodType<Input>): Input {
  const fields = request.method === 'POST' ? formOf(request) : (request.query as object);
  // A form sends its empty fields too, and pasted text often has a space at its end.
  const filled = Object.entries(fields)
    .map(([name, value]) => [name, typeof value === 'string' ? value.trim() : (value as unknown)])
    .filter(([, value]) => value !== '');
  const result = schema.safeParse({ ...Object.fromEntries(filled), ...(request.params as object) });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`);
  throw new Problem(400, `${problems.join(' ')} Go back and correct it.`);
}
