import { id, object } from '../../../core/state/snapshots/fields.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import { Problem } from '../../../platform/http/problem.js';
import { readCached, type Source } from './cache.js';
import { requirePermission, type Read } from './read.js';
import type { Invalidation } from './store.js';

export const membershipSource: Source<[team: string, login: string], boolean> = {
  name: 'isMember',
  wakesReaders: true,
  async fetch({ rest, at, config, conditional }, [team_slug, username]) {
    const team = { org: at.owner, team_slug };
    const value = await conditional(
      'membership',
      (headers) => rest.teams.getMembershipForUserInOrg({ ...team, username, headers }),
      ({ state }) => state === 'active',
    ).catch(async (error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      // The same 404 comes for a team that does not exist or cannot be seen, and is then thrown.
      return conditional(
        'team',
        (headers) => rest.teams.getByName({ ...team, headers }),
        () => false,
      );
    });
    return { value, keptMs: config.settings.bots.permissionsKeptFor };
  },
};

export function membershipInvalidations({ event, payload }: ParsedDelivery): Invalidation[] {
  if (!['membership', 'team', 'organization'].includes(event)) return [];
  return [{ key: ['isMember'], ownerId: id(object(payload.organization).id), rechecks: true }];
}

export const isMember: Read<'isMember'> = (context, { team, login }) => {
  requirePermission(context.bot, 'members', 'isMember()');
  const { owner } = repositoryParameters(context.subject.repository);
  const [slug = '', org = owner] = team.replace('@', '').toLowerCase().split('/').reverse();
  if (org.toLowerCase() !== owner.toLowerCase())
    throw new Problem(
      403,
      `isMember() knows only the teams of ${owner}, which owns the repository.`,
    );
  return readCached(context, membershipSource, [slug, login.toLowerCase()]);
};
