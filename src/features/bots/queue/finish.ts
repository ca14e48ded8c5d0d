import type { HealthParts } from '../../../core/feature.js';
import { UsageError } from '../../../platform/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import type { WishRow } from '../writes/store/wishes.js';
import { toWishRows } from '../writes/writes.js';
import { failClaim, findHeld, finishClaim, finishClaims, type Held } from './store/claims.js';

type Result = Omit<Held, 'name'> & { note?: string | null; wakeAt?: Date | null; want?: unknown };

/** Each with the rows of its wishes, or with what is wrong with them. */
async function withWishes({ db, config }: HealthParts, name: string, results: Result[]) {
  const wanting = results.filter(({ want }) => want != null);
  const held = wanting.length > 0 ? await findHeld(db, name, wanting) : [];
  return results.map((result): Result & { wishes: WishRow[]; mistake?: string } => {
    const bot =
      result.want != null && held.find(({ claimToken }) => claimToken === result.claimToken);
    try {
      return { ...result, wishes: bot ? toWishRows(config, bot, bot.kind, result.want) : [] };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return { ...result, wishes: [], mistake: error.message };
    }
  });
}

/** A `want` that cannot be had fails the call. False if the token holds nothing. */
export async function finishCall(
  parts: HealthParts,
  held: Held,
  result: Omit<Result, 'id'>,
): Promise<boolean> {
  const { db, config } = parts;
  const [{ wishes, mistake } = { wishes: [] }] = await withWishes(parts, held.name, [
    { ...result, ...held },
  ]);
  if (mistake === undefined) return finishClaim(db, held, { ...result, wishes }, config.settings);
  await failClaim(db, held, mistake, config.settings);
  throw new Problem(422, mistake);
}

/** Returns the tokens that it ended. One with a mistake is left to `finishCall`. */
export async function finishCalls(
  parts: HealthParts,
  name: string,
  results: Result[],
): Promise<string[]> {
  const usable = (await withWishes(parts, name, results)).filter(
    ({ mistake }) => mistake === undefined,
  );
  return finishClaims(parts.db, name, usable, parts.config.settings);
}
