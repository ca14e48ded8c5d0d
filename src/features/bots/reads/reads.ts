import pMap from 'p-map';
import type { ReadInput, ReadName } from '../../../contracts/reads.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import { MINUTE } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { RateLimitedError } from '../../../platform/github/errors.js';
import type { Services } from '../../../runtime/services.js';
import { refreshEntry, type Source } from './cache.js';
import { comments } from './comments.js';
import { commits } from './commits.js';
import { config, configInvalidations, configSource } from './config.js';
import { files } from './files.js';
import { isMember, membershipInvalidations, membershipSource } from './is-member.js';
import {
  mergeability,
  mergeabilityInvalidations,
  positionSource,
  requirementsSource,
} from './mergeability.js';
import { permission } from './permission.js';
import type { Read, ReadContext } from './read.js';
import { takeRechecks, type Invalidation } from './store.js';

const READERS: { [Name in ReadName]: Read<Name> } = {
  files,
  commits,
  comments,
  config,
  permission,
  isMember,
  mergeability,
};

/** Those that bot-sync may ask about by itself. */
const SOURCES: Source[] = [configSource, membershipSource, positionSource, requirementsSource];

export const invalidationsOf = (delivery: ParsedDelivery): Invalidation[] =>
  [configInvalidations, membershipInvalidations, mergeabilityInvalidations].flatMap((of) =>
    of(delivery),
  );

export const makeRead = <Name extends ReadName>(
  context: ReadContext,
  name: Name,
  input: ReadInput<Name>,
) => READERS[name](context, input);

const RECHECKS_AT_ONCE = 8;
const RECHECK_RETRY_MS = MINUTE;

/** Asks again for the values whose change would wake a bot. False if none was due. */
export async function recheckReads({ db, config, github, log }: Services): Promise<boolean> {
  const entries = await takeRechecks(db, RECHECKS_AT_ONCE, RECHECK_RETRY_MS);
  await pMap(entries, async (entry) => {
    const source = SOURCES.find(({ name }) => entry.key.startsWith(`["${name}"`));
    const access = {
      db,
      config,
      github: () => Promise.resolve(github),
      repository: entry,
      isSweep: true,
    };
    await (source && refreshEntry(access, source, entry, {}))?.catch((error: unknown) => {
      if (!(error instanceof RateLimitedError))
        log.warn(
          { repository_id: entry.repositoryId, reason: describeError(error) },
          "a bot's read could not be repeated",
        );
    });
  });
  return entries.length > 0;
}
