import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { withDeadline } from '../deadline.js';
import { MINUTE, SECOND } from '../duration.js';
import { Problem } from '../http/problem.js';
import { suggest } from '../text/suggest.js';
import type { Content } from './html.js';
import { fullPage, HTML_TYPE, type Menu, type View, type Visit } from './layout.js';
import { formOf } from './login.js';
import { ownPage } from './paths.js';
import type { Notice, Sessions } from './session.js';

const PAGE_DEADLINE_MS = 5 * SECOND;
const FORM_MEMORY_MS = 10 * MINUTE;

/** What a button did, in words. */
type Done = string | Notice;

/** What every page has. */
export interface Frame {
  menu: Menu;
  banner: () => Promise<Content>;
}

export type Site = ReturnType<typeof createSite>;

/** How pages, buttons and downloads are added. A schema covers the path and the query or form. */
export function createSite(scope: FastifyInstance, sessions: Sessions, { menu, banner }: Frame) {
  const recentForms = new Map<string, Promise<Done>>();

  /** The second post of a double click gets the result of the first. In memory, so that it works in any outage. */
  function once(request: FastifyRequest, act: () => Promise<Done>): Promise<Done> {
    const { formId } = formOf(request);
    if (typeof formId !== 'string') return act();
    const key = `${request.url} ${formId}`.slice(0, 1000);
    const known = recentForms.get(key);
    if (known) return known;
    const result = act();
    recentForms.set(key, result);
    const forget = () => recentForms.delete(key);
    result.then(() => setTimeout(forget, FORM_MEMORY_MS).unref(), forget);
    return result;
  }

  return {
    page<Input>(
      route: string,
      schema: z.ZodType<Input> & { shape: object },
      render: (input: Input, visit: Visit) => Promise<View>,
    ) {
      scope.get(route, async (request, reply) => {
        const { input, problems } = pageInputOf(request, schema);
        const csrf = sessions.csrfOf(request) ?? '';
        const visit = {
          address: ownPage(request.url),
          csrf,
          problems,
          followsClick: request.headers.referer !== undefined,
        };
        const [view, warning] = await Promise.all([
          withDeadline(render(input, visit), PAGE_DEADLINE_MS, 'PostgreSQL'),
          banner(),
        ]);
        if (problems.size > 0) void reply.code(400);
        return reply
          .type(HTML_TYPE)
          .send(
            fullPage(view, visit, { menu, banner: warning, notice: sessions.takeNotice(reply) }),
          );
      });
    },

    /** `act` returns what it did, which is then shown on the page that the button was on. */
    action<Input>(route: string, schema: z.ZodType<Input>, act: (input: Input) => Promise<Done>) {
      scope.post(route, async (request, reply) => {
        const done = await once(request, () => act(inputOf(request, schema)));
        sessions.leaveNotice(reply, typeof done === 'string' ? { text: done } : done);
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

function filledFields(request: FastifyRequest): Map<string, unknown> {
  const fields = request.method === 'POST' ? formOf(request) : (request.query as object);
  // A form sends its empty fields too, and pasted text often has a space at its end.
  const trimmed = Object.entries(fields).map(
    ([name, value]) =>
      [name, typeof value === 'string' ? value.trim() : (value as unknown)] as const,
  );
  return new Map(trimmed.filter(([, value]) => value !== ''));
}

/** For a mistake whose schema has no words of its own. */
const inPlainWords: z.core.$ZodErrorMap = (issue) => {
  const unit = 'origin' in issue && issue.origin === 'string' ? ' characters long' : '';
  if (issue.code === 'too_big') return `must be at most ${issue.maximum}${unit}`;
  if (issue.code === 'too_small') return `must be at least ${issue.minimum}${unit}`;
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.map(String).join(', ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  return Array.isArray(issue.input)
    ? 'must be given only once'
    : issue.expected === 'string'
      ? 'must be given'
      : 'must be a whole number';
};

const parse = <Input>(
  request: FastifyRequest,
  schema: z.ZodType<Input>,
  fields: Map<string, unknown>,
) =>
  schema.safeParse(
    { ...Object.fromEntries(fields), ...(request.params as object) },
    { error: inPlainWords },
  );

function refuse({ issues }: z.ZodError): never {
  const problems = issues.map(({ path, message }) => `${path.join('.')}: ${message}.`);
  throw new Problem(400, `${problems.join(' ')} Go back and correct it.`);
}

function inputOf<Input>(request: FastifyRequest, schema: z.ZodType<Input>): Input {
  const result = parse(request, schema, filledFields(request));
  return result.success ? result.data : refuse(result.error);
}

/** Leaves out the parameters that are wrong or unknown, so that the page can show its form with them marked. */
function pageInputOf<Input>(request: FastifyRequest, schema: z.ZodType<Input> & { shape: object }) {
  const fields = filledFields(request);
  const known = Object.keys(schema.shape).filter((name) => !(name in (request.params as object)));
  const problems = new Map<string, string>();
  for (const name of [...fields.keys()].filter((name) => !known.includes(name)))
    problems.set(
      name,
      `is no parameter of this page${known.length > 0 ? `. ${suggest(name, known)}` : '.'}`,
    );
  const first = parse(request, schema, fields);
  if (first.success) return { input: first.data, problems };
  for (const { path, message } of first.error.issues) {
    problems.set(
      String(path[0]),
      message.startsWith('must') ? `${message}.` : `is wrong. ${message}.`,
    );
    fields.delete(String(path[0]));
  }
  const second = parse(request, schema, fields);
  return { input: second.success ? second.data : refuse(first.error), problems };
}
