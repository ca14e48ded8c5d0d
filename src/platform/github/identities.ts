import type { Octokit } from '@octokit/rest';
import githubAppJwt from 'universal-github-app-jwt';
import { MINUTE } from '../duration.js';
import { createCache, TOKEN_TTL_MS } from './cache.js';
import { isRefusal } from './errors.js';
import type { GitHubCredentials } from './options.js';
import { idParameter, repositoryParameters } from './parameters.js';

/** On whose behalf a request is made. With a token, each is the token's user. */
export type Scope =
  | { kind: 'app' }
  /** For what anyone may read. An App asks without a token. */
  | { kind: 'public' }
  | { kind: 'repository'; fullName: string; installationId?: string | null }
  | { kind: 'organization'; login: string }
  | { kind: 'installation'; installationId: string };

export interface Identity {
  /** Names the rate limit that its requests count against. */
  name: string;
  token?: string;
  /** Drops a cached token that GitHub no longer takes. */
  forget?: () => void;
}

/** Also bounds how long a repository stays with an installation that it has left. */
const LOOKUP_TTL_MS = 10 * MINUTE;

/** `asApp` gives a client that signs as the App itself, for asking about its installations. */
export function createIdentities(credentials: GitHubCredentials, asApp: () => Octokit) {
  if (credentials.kind === 'token') {
    return (): Promise<Identity> =>
      Promise.resolve({ name: 'the token', token: credentials.token });
  }
  const app = { id: credentials.appId, privateKey: credentials.privateKey };
  const tokens = createCache<string>(TOKEN_TTL_MS);
  const lookups = createCache<string>(LOOKUP_TTL_MS);

  async function asInstallation(id: string): Promise<Identity> {
    const token = await tokens.get(id, async () => {
      const answer = await asApp().rest.apps.createInstallationAccessToken({
        installation_id: idParameter(id),
      });
      return answer.data.token;
    });
    return { name: `installation ${id}`, token, forget: () => tokens.delete(id) };
  }

  const ofRepository = (fullName: string) =>
    lookups.get(fullName.toLowerCase(), async () =>
      String((await asApp().rest.apps.getRepoInstallation(repositoryParameters(fullName))).data.id),
    );
  const ofOrganization = (org: string) =>
    lookups.get(org.toLowerCase(), async () =>
      String((await asApp().rest.apps.getOrgInstallation({ org })).data.id),
    );

  return async (scope: Scope): Promise<Identity> => {
    if (scope.kind === 'public') return { name: 'this address' };
    if (scope.kind === 'app') return { name: 'the App', token: (await githubAppJwt(app)).token };
    if (scope.kind === 'installation') return asInstallation(scope.installationId);
    if (scope.kind === 'organization') return asInstallation(await ofOrganization(scope.login));
    const lookUp = async () => asInstallation(await ofRepository(scope.fullName));
    if (!scope.installationId) return lookUp();
    return asInstallation(scope.installationId).catch((error: unknown) => {
      // The App was installed anew since the last event that named an installation.
      if (isRefusal(error, 404)) return lookUp();
      throw error;
    });
  };
}
