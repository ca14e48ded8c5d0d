import type { Octokit } from '@octokit/rest';
import githubAppJwt from 'universal-github-app-jwt';
import { MINUTE, SECOND } from '../duration.js';
import { createCache, TOKEN_TTL_MS } from './cache.js';
import { isRefusal, type GitHubRefusal } from './errors.js';
import type { GitHubCredentials } from './options.js';
import { idParameter, installationName, repositoryParameters } from './parameters.js';

/** On whose behalf a request is made. With a token, each is the token's user. */
export type Scope =
  | { kind: 'app' }
  /** The App, asking for a token. It is paced apart, so that it never waits behind the App's other work. */
  | { kind: 'tokens' }
  /** For what anyone may read. An App asks without a token. */
  | { kind: 'public' }
  | { kind: 'repository'; fullName: string; installationId?: string | null }
  | { kind: 'organization'; login: string }
  | { kind: 'installation'; installationId: string };

export interface Identity {
  /** Names the rate limit that its requests count against. */
  name: string;
  token?: string;
  /** Of an installation's token. */
  issuedAtMs?: number;
  /** Whether it signs with the App's key. */
  isApp?: boolean;
  /** Is given a 401. Returns whether an identity that is asked for anew may do better. */
  renew?: (refusal: GitHubRefusal) => boolean;
}

/** Also bounds how long a repository stays with an installation that it has left. */
const LOOKUP_TTL_MS = 10 * MINUTE;

/** GitHub's three complaints of a JWT from a wrong clock all name the claim. */
const CLOCK_COMPLAINT = /claim \('(exp|iat)'\)/;

/** `asApp` gives a client that signs as the App itself, for asking about its installations. */
export function createIdentities(credentials: GitHubCredentials, asApp: () => Octokit) {
  if (credentials.kind === 'token') {
    return (): Promise<Identity> =>
      Promise.resolve({ name: 'the token', token: credentials.token });
  }
  const app = { id: credentials.appId, privateKey: credentials.privateKey };
  const tokens = createCache<Identity>(TOKEN_TTL_MS);
  const lookups = createCache<string>(LOOKUP_TTL_MS);
  let clockOffsetMs = 0;

  async function signAsApp(name: string): Promise<Identity> {
    const now = Math.floor((Date.now() + clockOffsetMs) / SECOND);
    return {
      name,
      token: (await githubAppJwt({ ...app, now })).token,
      isApp: true,
      renew({ message, serverTimeMs }) {
        if (serverTimeMs === undefined || !CLOCK_COMPLAINT.test(message)) return false;
        clockOffsetMs = serverTimeMs - Date.now();
        return true;
      },
    };
  }

  const asInstallation = (id: string) =>
    tokens.get(id, async () => {
      const answer = await asApp().rest.apps.createInstallationAccessToken({
        installation_id: idParameter(id),
      });
      let isCached = true;
      return {
        name: installationName(id),
        token: answer.data.token,
        issuedAtMs: Date.now(),
        renew() {
          // Requests that fail together share the next token.
          if (isCached) tokens.delete(id);
          isCached = false;
          return true;
        },
      };
    });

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
    if (scope.kind === 'app') return signAsApp('the App');
    if (scope.kind === 'tokens') return signAsApp("the App's requests for tokens");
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
