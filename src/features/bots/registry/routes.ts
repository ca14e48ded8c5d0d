import { z } from 'zod';
import {
  addedBot,
  BOT_ACTIONS,
  botItem,
  botToken,
  COMMAND_PERMISSIONS,
  WAKE_KINDS,
  type BotAction,
} from '../../../contracts/bots.js';
import { callFilters } from '../../../contracts/calls.js';
import { SUBJECT_KINDS } from '../../../contracts/subjects.js';
import type { AdminParts } from '../../../core/feature.js';
import { parseCron } from '../../../core/time/rules/cron.js';
import { timeZoneName } from '../../../core/time/rules/time-zone.js';
import { describeError } from '../../../platform/errors.js';
import { permissionMistake } from '../../../platform/github/permissions.js';
import { bearsToken } from '../../../platform/http/admin-token.js';
import type { Api } from '../../../platform/http/api.js';
import { Problem } from '../../../platform/http/problem.js';
import { pageOf } from '../../../platform/http/schemas.js';
import { age, scopeName } from '../../../platform/settings/fields.js';
import { countOpen } from '../queue/store/queue.js';
import {
  alignQueue,
  getBot,
  listBots,
  newToken,
  noSuchBot,
  registerBot,
  steerBot,
  updateBot,
} from './bots.js';
import { goLive } from './go-live.js';
import { addBot, findBot, removeBot, rotateToken } from './store/bots.js';
import { DEFAULT_OPTIONS } from './store/registrations.js';

export const byName = z.object({
  name: z
    .string()
    .regex(/^[a-z\d][\w.-]{0,59}$/i, 'must be up to 60 letters, digits, dots and dashes'),
});

const repositories = z
  .array(scopeName)
  .min(1, 'must not be empty; leave it out for all')
  .max(1000)
  .nullable()
  .describe('Each as `owner/name` or `owner/*`. Null is all');
const permissions = z
  .record(
    z.string().max(60),
    z.enum(['read', 'write', 'admin']),
    'must be like { "contents": "write" }',
  )
  .superRefine((all, context) => {
    for (const [name, level] of Object.entries(all)) {
      const message = permissionMistake(name, level);
      if (message !== undefined) context.addIssue({ code: 'custom', message });
    }
  });

const cron = z
  .string()
  .max(200)
  .superRefine((expression, context) => {
    try {
      parseCron(expression);
    } catch (error) {
      context.addIssue({ code: 'custom', message: describeError(error) });
    }
  });

export const runOptions = z
  .strictObject({
    on: z
      .preprocess(
        (on) => (typeof on === 'string' ? [on] : on),
        z.array(z.enum(SUBJECT_KINDS)).min(1),
      )
      .default(DEFAULT_OPTIONS.on)
      .describe('The kinds of subject'),
    cron: cron.optional(),
    timezone: timeZoneName.optional(),
    repositories: repositories.default(null),
    wakeOn: z.array(z.enum(WAKE_KINDS)).default(DEFAULT_OPTIONS.wakeOn),
    onePerRepository: z.boolean().default(false),
    commands: z
      .record(z.string(), z.enum(COMMAND_PERMISSIONS), "must be like { hold: 'write' }")
      .refine(
        (all) =>
          Object.keys(all).length <= 100 &&
          Object.keys(all).every((name) => /^[a-z\d][a-z\d_-]{0,59}$/.test(name)),
        'may have 100 names, each in lower case and without its slash',
      )
      .default({})
      .describe('The least permission for each slash command'),
  })
  .refine(({ on, cron }) => cron === undefined || on.includes('repository'), {
    path: ['cron'],
    error: "wakes repositories, so it needs on: 'repository'",
  })
  .refine(({ cron, timezone }) => timezone === undefined || cron !== undefined, {
    path: ['timezone'],
    error: 'is that of `cron`, so give that too',
  });

export function botsRoutes(api: Api, parts: AdminParts): void {
  const { db, config } = parts;
  const ofOne = (summary: string) => ({ summary, params: byName, response: { 200: botItem } });

  api.get(
    '/bots',
    { schema: { summary: 'List the named bots, in one page', response: { 200: pageOf(botItem) } } },
    async () => ({
      items: await listBots(parts),
      nextCursor: null,
    }),
  );
  api.get('/bots/:name', { schema: ofOne('Get one bot') }, ({ params }) =>
    getBot(parts, params.name),
  );

  api.post(
    '/bots',
    {
      schema: {
        summary: 'Add a bot, and give its token',
        body: z.strictObject({
          ...byName.shape,
          permissions: permissions.default({}),
          repositories: repositories.default(null),
          dryRun: z
            .boolean()
            .default(false)
            .describe('It sees everything, and changes nothing at GitHub'),
        }),
        response: { 200: addedBot },
      },
    },
    async ({ body: { name, permissions, repositories: allowedRepositories, dryRun } }) => {
      const token = newToken();
      if (!(await addBot(db, name, { permissions, allowedRepositories, dryRun }, token)))
        throw new Problem(
          409,
          `${name} exists. Use \`hookwarden bots rotate\` for a new token, or \`hookwarden bots update\` to change what it may do.`,
        );
      await alignQueue(db, name);
      return { name, token, previousTokenUntil: null, startsWith: await countOpen(db, name) };
    },
  );

  api.patch(
    '/bots/:name',
    {
      schema: {
        ...ofOne(
          "Replace a bot's permissions or its scope, or end its dry run. It keeps its token and its queue",
        ),
        body: z
          .strictObject({
            permissions,
            repositories,
            dryRun: z
              .literal(false, 'can only be ended. Add another bot for a new dry run')
              .describe('Ends its dry run, forgets the steps of that, and wakes every subject'),
            replaces: byName.shape.name.describe(
              'With `dryRun`: pauses this bot, and inherits its labels, comments, commands seen and steps',
            ),
          })
          .partial()
          .refine(({ dryRun, replaces }) => replaces === undefined || dryRun === false, {
            path: ['replaces'],
            error: 'needs `dryRun: false`, which is --live',
          })
          .prefault({}),
      },
    },
    async ({
      params: { name },
      body: { permissions, repositories: allowedRepositories, dryRun, replaces },
    }) => {
      const item = await updateBot(parts, name, { permissions, allowedRepositories });
      if (dryRun === undefined) return item;
      await goLive(db, name, replaces);
      return getBot(parts, name);
    },
  );

  api.post(
    '/bots/:name/rotate',
    {
      schema: {
        summary: 'Give a bot a new token. The old one works for the overlap',
        params: byName,
        body: z
          .strictObject({ overlap: age('0s').unwrap().optional().describe('Such as `0s` or `1h`') })
          .nullish(),
        response: { 200: botToken },
      },
    },
    async ({ params: { name }, body }) => {
      const token = newToken();
      const rotated = await rotateToken(
        db,
        name,
        token,
        body?.overlap ?? config.settings.bots.rotationOverlap,
      );
      return { name, token, ...(rotated ?? noSuchBot(name)) };
    },
  );

  api.delete(
    '/bots/:name',
    {
      schema: {
        summary: 'Remove a bot, with its tokens, its queue, its steps and its calls',
        params: byName,
        response: { 200: byName },
      },
    },
    async ({ params }) => ((await removeBot(db, params.name)) ? params : noSuchBot(params.name)),
  );

  const ofAction = (action: BotAction) =>
    ofOne(BOT_ACTIONS[action].replace(/./, (first) => first.toUpperCase()));
  for (const action of ['pause', 'resume'] as const)
    api.post(`/bots/:name/${action}`, { schema: ofAction(action) }, ({ params }) =>
      steerBot(parts, params.name, action),
    );
  api.post(
    '/bots/:name/wake',
    {
      schema: {
        ...ofAction('wake'),
        body: z.strictObject({ subject: callFilters.shape.subject }).nullish(),
      },
    },
    ({ params, body }) => steerBot(parts, params.name, 'wake', body?.subject),
  );

  api.post(
    '/bots/:name/register',
    {
      schema: {
        ...ofOne(
          'Say what a process of a bot works on. With the admin token, it adds a bot that does not exist',
        ),
        body: runOptions.prefault({}),
      },
    },
    async (request) => {
      const { name } = request.params;
      const known = await findBot(db, name);
      if (!known && !bearsToken(request, config.env.ADMIN_TOKEN)) noSuchBot(name);
      await registerBot(parts, name, request.body);
      return getBot(parts, name);
    },
  );
}
