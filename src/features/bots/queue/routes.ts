import { z } from 'zod';
import {
  botClaim,
  MAX_NOTE_CHARS,
  MAX_STEP_BYTES,
  MAX_STEP_KEY_CHARS,
  MAX_STEPS,
  MAX_WAIT_MS,
  TOO_LARGE,
  unstoredResult,
} from '../../../contracts/bots.js';
import { MAX_ERROR_CHARS, reportedEntry } from '../../../contracts/calls.js';
import { MAX_CLAIM_LIMIT, withToken } from '../../../contracts/claims.js';
import { STATES } from '../../../contracts/subjects.js';
import { readWakeAt } from '../../../contracts/wake-at.js';
import { wantSchema } from '../../../contracts/wishes.js';
import type { AdminParts } from '../../../core/feature.js';
import { HOUR } from '../../../platform/duration.js';
import type { Api } from '../../../platform/http/api.js';
import { Problem } from '../../../platform/http/problem.js';
import { githubId, pageOf } from '../../../platform/http/schemas.js';
import { valueWithoutTokens, withoutTokens } from '../../../platform/text/tokens.js';
import { byName, runOptions } from '../registry/routes.js';
import { onClaim } from './claim-route.js';
import { createClaimer } from './claimer.js';
import { finishCall, finishCalls, releaseCall } from './finish.js';
import { createGitHubAccess } from './github.js';
import { logEntry, noteContact } from './store/claims.js';
import { renewLease } from './store/leases.js';
import { findStep, storeStep, storeSteps } from './store/steps.js';

export const BATCH_PATH = '/bots/:name/batch';

const done = z.object({});
const upTo = (chars: number) => z.string().transform((text) => withoutTokens(text).slice(0, chars));
const words = upTo(MAX_NOTE_CHARS);
const withKey = withToken.extend({
  key: z
    .string()
    .min(1)
    .max(MAX_STEP_KEY_CHARS)
    .regex(/^[^\0\p{Cs}]*$/u, 'must be text'),
});

const withResult = withKey.extend({ result: z.unknown().optional() });
const wakeAt = z.iso
  .datetime({ offset: true })
  .refine(readWakeAt, 'must be a time since 2008')
  .transform((time) => new Date(time));
// It is checked later, so that a mistake fails the call.
const want = z
  .unknown()
  .optional()
  .meta(z.toJSONSchema(wantSchema, { target: 'openapi-3.0' }));
const withSuccess = withToken.extend({ note: words.nullish(), wakeAt: wakeAt.nullish(), want });

const jsonOf = (result: unknown) => (result === undefined ? null : JSON.stringify(result));
const fits = (json: string | null) => Buffer.byteLength(json ?? '') <= MAX_STEP_BYTES;

export function botClaimRoutes(api: Api, parts: AdminParts): void {
  const { db, config } = parts;
  const { lease: leaseMs } = config.settings.bots;
  const claimer = createClaimer(parts);
  const github = createGitHubAccess(parts);
  api.addHook('preClose', (done) => {
    claimer.close();
    done();
  });

  api.post(
    '/bots/:name/claim',
    {
      schema: {
        summary:
          'Lease subjects that are due, with their state. It waits up to `waitMs` for the first',
        params: byName,
        body: z
          .strictObject({
            limit: z.int().min(1).max(MAX_CLAIM_LIMIT).default(1),
            waitMs: z.int().min(0).max(MAX_WAIT_MS).default(0),
            options: runOptions.optional().describe('As this process registered them'),
            version: z
              .string()
              .min(1)
              .max(100)
              .optional()
              .describe('Of its code, for the record of each call'),
          })
          .prefault({}),
        response: { 200: pageOf(botClaim) },
      },
    },
    async ({ params, body }, reply) => {
      const left = new AbortController();
      const leave = () => left.abort();
      reply.raw.once('close', leave);
      const items = await claimer
        .claim(params.name, body, left.signal)
        .finally(() => reply.raw.off('close', leave));
      return { items, nextCursor: null };
    },
  );

  onClaim(
    api,
    'renew',
    'Start a lease anew',
    [withToken, z.object({ leaseMs: z.int() })],
    async (held) => {
      await noteContact(db, held.name);
      return (await renewLease(db, held, leaseMs)) && { leaseMs };
    },
  );

  onClaim(
    api,
    'finish',
    'End a claim as a success, with a note, a time to come back and its wishes. A wish that cannot be had fails the call, with 422',
    [withSuccess, done],
    async (held, result) => (await finishCall(parts, held, result)) && {},
  );

  onClaim(
    api,
    'release',
    'Give a subject back. With an `error` it is a failure, and is backed off',
    [
      withToken.extend({
        error: upTo(MAX_ERROR_CHARS).optional(),
        stack: upTo(MAX_ERROR_CHARS).optional(),
        interrupted: z
          .boolean()
          .optional()
          .describe('The error came from outside the handler, as a timeout does'),
      }),
      done,
    ],
    async (held, failure) => (await releaseCall(parts, held, failure)) && {},
  );

  onClaim(
    api,
    'record',
    "Add to the call's record a request to GitHub, a step that threw, or one inside another",
    [withToken.extend({ entry: reportedEntry }), done],
    async (held, { entry }) => (await logEntry(db, held, valueWithoutTokens(entry))) && {},
  );

  onClaim(
    api,
    'get-step',
    "Get a step's stored result",
    [
      withKey,
      z.object({
        found: z.boolean(),
        result: z.unknown().optional(),
        error: z.string().optional(),
      }),
    ],
    async (held, { key }) => {
      const step = await findStep(db, held, key);
      return (
        step && {
          found: step.found,
          error: step.error ?? undefined,
          result: step.result === null ? undefined : (JSON.parse(step.result) as unknown),
        }
      );
    },
  );

  onClaim(
    api,
    'store-step',
    "Store a step's result, unless it has one. With an `error`, record only that it ran",
    [withResult.extend({ error: words.optional() }), done],
    async (held, { key, result, error }) => {
      const json = jsonOf(result);
      const tooLarge = fits(json) ? undefined : unstoredResult(key, TOO_LARGE);
      const failure = error ?? tooLarge;
      if (await storeStep(db, held, key, failure === undefined ? { json } : { error: failure })) {
        if (tooLarge !== undefined) throw new Problem(413, tooLarge);
        return {};
      }
      if (!(await findStep(db, held, key))) return false;
      throw new Problem(
        422,
        `A bot may store ${MAX_STEPS} steps for one subject. Use fewer different keys.`,
      );
    },
  );

  function onClaims<Item extends z.ZodType<{ id: string }>>(
    action: string,
    item: Item,
    act: (name: string, items: z.output<Item>[]) => Promise<string[]>,
  ): void {
    const items = z
      .array(item)
      .max(MAX_CLAIM_LIMIT)
      .refine(
        (all) => new Set(all.map(({ id }) => id)).size === all.length,
        'must name each id once',
      );
    const schema = {
      summary: `The same as \`${action}\`, for several claims. Send one that is not \`done\` again by itself`,
      params: byName,
      body: z.strictObject({ items }) as z.ZodType,
      response: { 200: z.object({ done: z.array(z.string()).describe('Their claim tokens') }) },
    };
    api.post(`${BATCH_PATH}/${action}`, { schema }, async ({ params, body }) => ({
      done: await act(params.name, (body as { items: z.output<Item>[] }).items),
    }));
  }

  onClaims('finish', withSuccess.extend({ id: githubId }), (name, items) =>
    finishCalls(parts, name, items),
  );
  onClaims('store-step', withResult.extend({ id: githubId }), (name, items) => {
    const steps = items.map(({ result, ...step }) => ({ ...step, json: jsonOf(result) }));
    return storeSteps(
      db,
      name,
      steps.filter(({ json }) => fits(json)),
    );
  });

  onClaim(
    api,
    'refresh',
    "Read the subject's state from GitHub, and store it",
    [withToken, z.union(Object.values(STATES)) as z.ZodType<object>],
    github.refresh,
  );

  onClaim(
    api,
    'github-token',
    "Get an installation token for this repository, with the bot's permissions. 422 if there can be none, and 429 during a rate limit",
    [
      withToken.extend({
        write: z
          .boolean()
          .optional()
          .describe("With true, it waits for its turn among the installation's writes"),
      }),
      z.object({ token: z.string(), usableForMs: z.int() }),
    ],
    (held, { write }) => github.token(held, write),
  );

  onClaim(
    api,
    'rate-limit',
    "Report a rate limit of GitHub's. It pauses that installation's requests in every process",
    [
      withToken.extend({
        waitMs: z.int().min(1).max(HOUR),
        refused: z.boolean().default(true).describe('If so, the call is repeated after the wait'),
      }),
      done,
    ],
    (held, { waitMs, refused }) => github.pause(held, waitMs, refused),
  );
}
