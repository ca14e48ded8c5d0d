import pMap from 'p-map';
import type { LogEntry } from '../../../contracts/calls.js';
import { readWant, type Want } from '../../../contracts/wishes.js';
import type { HealthParts } from '../../../core/feature.js';
import { UsageError } from '../../../platform/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import { valueWithoutTokens } from '../../../platform/text/tokens.js';
import { packEntries } from '../calls/store/recording.js';
import { pack, storeValues } from '../calls/store/values.js';
import { previewWrites } from '../writes/record.js';
import type { WishRow } from '../writes/store/wishes.js';
import { toWishRows } from '../writes/writes.js';
import {
  failClaim,
  findHeld,
  finishClaim,
  finishClaims,
  releaseClaim,
  type Held,
} from './store/claims.js';

type Result = Omit<Held, 'name'> & { note?: string | null; wakeAt?: Date | null; want?: unknown };
type Holder = Awaited<ReturnType<typeof findHeld>>[number];

/** A dry run stores no wish, so that nothing could send one. */
async function judge({ db, config }: HealthParts, result: Result, bot: Holder | undefined) {
  const log: LogEntry[] = [];
  let want: Want | undefined;
  let wishes: WishRow[] = [];
  let mistake: string | undefined;
  try {
    if (bot) wishes = toWishRows(config, bot, bot.kind, (want = readWant(result.want)));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    mistake = error.message;
  }
  if (bot?.dryRun) {
    const previews = await previewWrites(
      db,
      bot.name,
      { kind: bot.kind, id: result.id },
      wishes.splice(0),
    );
    log.push(
      ...previews.map((write) => ({ type: 'write' as const, ...valueWithoutTokens(write) })),
    );
  }
  log.unshift({
    type: 'result',
    want: want && valueWithoutTokens(want),
    wakeAt: result.wakeAt?.toISOString(),
  });
  return { ...result, wishes, mistake, entries: log.map(pack) };
}

/** Each with the rows of its wishes or with what is wrong with them, and with the end of its record. */
async function judgeAll(parts: HealthParts, name: string, results: Result[]) {
  const wanting = results.filter(({ want }) => want != null);
  const held = wanting.length > 0 ? await findHeld(parts.db, name, wanting) : [];
  const judged = await pMap(
    results,
    (result) =>
      judge(
        parts,
        result,
        held.find(({ claimToken }) => claimToken === result.claimToken),
      ),
    { concurrency: 4 },
  );
  await storeValues(
    parts.db,
    judged.flatMap(({ entries }) => entries),
  );
  return judged;
}

/** A `want` that cannot be had fails the call. False if the token holds nothing. */
export async function finishCall(
  parts: HealthParts,
  held: Held,
  result: Omit<Result, 'id'>,
): Promise<boolean> {
  const { db, config } = parts;
  const [judged] = await judgeAll(parts, held.name, [{ ...result, ...held }]);
  if (!judged) return false;
  if (judged.mistake === undefined) return finishClaim(db, held, judged, config.settings);
  await failClaim(db, held, { ...judged, error: judged.mistake }, config.settings);
  throw new Problem(422, judged.mistake);
}

/** Returns the tokens that it ended. One with a mistake is left to `finishCall`. */
export async function finishCalls(
  parts: HealthParts,
  name: string,
  results: Result[],
): Promise<string[]> {
  const usable = (await judgeAll(parts, name, results)).filter(
    ({ mistake }) => mistake === undefined,
  );
  return finishClaims(parts.db, name, usable, parts.config.settings);
}

/** Without an `error`, it is no failure. False if the token holds nothing. */
export async function releaseCall(
  { db, config }: HealthParts,
  held: Held,
  { error, stack, interrupted }: { error?: string; stack?: string; interrupted?: boolean },
): Promise<boolean> {
  if (error === undefined) return releaseClaim(db, held);
  const entries = await packEntries(db, stack === undefined ? [] : [{ type: 'stack', stack }]);
  return failClaim(db, held, { error, entries, isInterrupted: interrupted }, config.settings);
}
