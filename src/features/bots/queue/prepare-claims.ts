import type { BotClaim, Commands } from '../../../contracts/bots.js';
import { hasCommands } from '../../../contracts/subjects.js';
import { SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { RateLimitedError } from '../../../platform/github/errors.js';
import { hasCredentials } from '../../../platform/github/options.js';
import { pack, storeValues, type Packed } from '../calls/store/values.js';
import { readCommands } from '../commands/commands.js';
import { seenAs } from '../commands/store.js';
import type { Bot } from '../registry/rules/bot.js';
import type { StateParts } from '../subjects/kind.js';
import { KINDS } from '../subjects/kinds.js';
import { requestLookUp } from '../subjects/look-ups/store.js';
import { commandsDigest, digestOf } from './rules/given.js';
import { countSelfWakes } from './rules/self-wakes.js';
import type { Held } from './store/claims.js';
import {
  delayClaim,
  dropClaim,
  noteHanded,
  postponeSweep,
  type Handed,
  type Leased,
} from './store/leases.js';
import { readStepKeys } from './store/steps.js';

/** A bot that saw a gap which closes by itself is called again after this. */
const RECHECK_MS = 15 * SECOND;

type Claimant = Pick<Bot, 'name'> & { appLogin: string | null };

/** What it returns gives leased rows their states and commands, and notes what each call is given. */
export function createPreparer(parts: StateParts) {
  const { db, config } = parts;
  const { lease: leaseMs } = config.settings.bots;
  const readers = Object.values(KINDS).map((kind) => ({ ...kind, read: kind.createReader(parts) }));

  async function delay(held: Held, error: unknown): Promise<void> {
    const waitMs = error instanceof RateLimitedError ? error.retryAfterMs : undefined;
    await delayClaim(
      db,
      held,
      `Its commands could not be looked up: ${describeError(error)}`,
      waitMs,
    );
  }

  // It reads after the claim has committed: what is written from now on wakes the row again.
  return async (
    { name, appLogin }: Claimant,
    leased: Leased[],
    option: Commands,
    version?: string,
  ): Promise<BotClaim[]> => {
    const leasedAtMs = Date.now();
    const ownLogins = [...config.settings.botLogins, ...(appLogin ? [appLogin] : [])];
    const takesCommands = Object.keys(option).length > 0;
    const claims: BotClaim[] = [];
    const handed: Handed[] = [];
    const inputs: Packed[] = [];
    for (const { name: kind, read } of readers) {
      const rows = leased.filter((row) => row.kind === kind);
      if (rows.length === 0) continue;
      const ids = rows.map(({ id }) => id);
      const [stepKeys, states, commandsById] = await Promise.all([
        readStepKeys(db, name, kind, ids),
        read(ids),
        takesCommands && hasCommands(kind)
          ? readCommands(parts, { bot: name, kind, option }, rows)
          : undefined,
      ]);
      for (const row of rows) {
        const { id, claimToken, isFresh, refused, events, eventsCut, failures, dryRun } = row;
        const subject = states.get(id);
        const found = commandsById?.get(id) ?? { commands: [], hasGap: false };
        if (!subject) {
          await dropClaim(db, { name, ...row });
          continue;
        }
        if (subject.needsLookUp && hasCredentials(config.env))
          await requestLookUp(db, row, !isFresh);
        if ('error' in found) {
          await delay({ name, ...row }, found.error);
          if (found.error instanceof RateLimitedError && !isFresh)
            await postponeSweep(db, { name, ...row }, found.error.retryAfterMs);
          continue;
        }
        const { commands } = found;
        const complete = subject.state.complete && !found.hasGap;
        const given = {
          ...subject.state,
          ...KINDS[kind].ofEvents?.(events),
          ...{ complete, commands, refused, eventsCut, failures, dryRun },
          // A kind may keep more in an event than a bot is given.
          events: events.map(({ event, action, sender, guid, comment, commentCut }) => ({
            event,
            action,
            sender,
            guid,
            comment,
            commentCut,
          })),
        };
        const input = pack({ ...given, version });
        inputs.push(input);
        const claim = {
          ...row,
          ...given,
          stepKeys: stepKeys.get(id) ?? [],
          leaseMs,
          githubApiUrl: config.env.GITHUB_API_URL,
        };
        claims.push(claim as typeof claim & BotClaim);
        handed.push({
          id,
          claimToken,
          input: input.text,
          bytes: input.bytes,
          given: {
            headSha: subject.headSha,
            digest: digestOf(subject.decisive),
            isFresh,
            ...(refused.length > 0 && { hasRefusals: true }),
            ...(dryRun && { isDryRun: true }),
            ...(commandsById && { commands: { option, digest: commandsDigest(commands) } }),
          },
          sawGap: !complete,
          newCommands: commands.filter(({ isNew }) => isNew).map(seenAs),
          recheckMs: subject.hasPassingGap ? RECHECK_MS : undefined,
          selfWakes: countSelfWakes(row, subject, ownLogins),
        });
      }
    }
    // The bot counts its lease from this answer.
    const anew = Date.now() - leasedAtMs > leaseMs / 100 ? leaseMs : undefined;
    await Promise.all([storeValues(db, inputs), noteHanded(db, name, handed, anew)]);
    return claims;
  };
}
