import type { IncomingMessage } from 'node:http';
import { readHookRanges } from '../../core/deliveries/store/hook-ranges.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { rangeMatcher } from '../../platform/http/address.js';
import { senderAddress } from '../../platform/http/sender-address.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Settings } from '../../runtime/config.js';

const FRESH_MS = SECOND;
/** After this long the previous ranges are used, so that no delivery waits for a database that is down. */
const MAX_WAIT_MS = 200;

/** Gives the sender's address if it is outside GitHub's ranges. With no ranges, nobody is. */
export type AddressCheck = (request: IncomingMessage) => Promise<string | undefined>;

export function createAddressCheck(
  db: Sql,
  settings: Settings['addressCheck'],
): AddressCheck | undefined {
  if (!settings.enabled) return undefined;
  const isTrusted = rangeMatcher(settings.trustedProxies);
  let isGitHub: (address: string) => boolean = () => true;
  let nextReadMs = 0;
  let waiting: Promise<unknown> | undefined;

  function refresh(): void {
    nextReadMs = Infinity;
    const reading = readHookRanges(db)
      .then((ranges) => (isGitHub = ranges.length === 0 ? () => true : rangeMatcher(ranges)))
      // The intake reports the outage.
      .catch(() => undefined)
      .finally(() => (nextReadMs = Date.now() + FRESH_MS));
    waiting = Promise.race([reading, pause(MAX_WAIT_MS)]);
  }
  refresh();

  return async (request) => {
    const address = senderAddress(request, isTrusted);
    if (Date.now() >= nextReadMs) refresh();
    await waiting;
    return isGitHub(address) ? undefined : address;
  };
}
