import { createAppAuth } from '@octokit/auth-app';
import type { Octokit } from '@octokit/rest';
import { MINUTE, SECOND } from '../duration.js';
import { createCache } from './cache.js';
import { isRefusal, type GitHubRefusal } from './errors.js';
import type { GitHubCredentials } from './options.js';
import { repositoryParameters } from './parameters.js';

/** What an installation's token is limited to. Neither part may be empty. */
export interface Narrowing {
  permissions: Record<string, string>;
  repositoryIds: string[];
}

/** On whose behalf a request is made. With a token, each is the token's user, and nothing is narrowed. */
export type Scope =
  | { kind: 'app' }
  /** The App, asking for a token. It is paced apart, so that it never waits behind the App's other work. */
  | { kind: 'tokens' }
  /** For what anyone may read. An App asks without a token. */
  | { kind: 'public' }
  | { kind: 'repository'; fullName: string; installationId?: string | null; only?: Narrowing }
  | { kind: 'organization'; login: string }
  | { kind: 'installation'; installationId: string; only?: Narrowing };

export interface Identity {
  /** Names the rate limit that its requests count against. */
  name: string;
  token?: string;
  /** Of an installation's token. */
  issuedAtMs?: number;
  /** Whether it signs with the App's key. */
  isApp?: boolean;
  /** Is given a 401. Returns an identity that may do better, if there is one. */
  renew?: (refusal: GitHubRefusal) => Promise<Identity> | undefined;
}

/** A token lasts an hour. The library would hand it out for 59 min, which leaves a bot no time to use it. */
const TOKEN_TTL_MS = 50 * MINUTE;

/** Also bounds how long a repository stays with an installation that it has left. */
const LOOKUP_TTL_MS = 10 * MINUTE;

/** GitHub's three complaints of a JWT from a wrong clock all name the claim. */
const CLOCK_COMPLAINT = /claim \('(exp|iat)'\)/;

/**
 * `asApp` is a client that signs as the App itself, for asking about its installations.
 * The library's request hook is not used: it narrows no token, and forgets GitHub's clock after each request.
 */
export function createIdentities(credentials: GitHubCredentials, asApp: Octokit) {
  if (credentials.kind === 'token') {
    return (): Promise<Identity> =>
      Promise.resolve({ name: 'the token', token: credentials.token });
  }
  const app = { appId: credentials.appId, privateKey: credentials.privateKey };
  const auth = createAppAuth({ ...app, request: asApp.request });
  let signer = auth;
  const refusals = createCache<{ token: string; createdAt: string }>(0);
  const lookups = createCache<string>(LOOKUP_TTL_MS);

  async function signAsApp(name: string): Promise<Identity> {
    return {
      name,
      token: (await signer({ type: 'app' })).token,
      isApp: true,
      renew({ message, serverTimeMs }) {
        if (serverTimeMs === undefined || !CLOCK_COMPLAINT.test(message)) return undefined;
        const timeDifference = Math.floor((serverTimeMs - Date.now()) / SECOND);
        signer = createAppAuth({ ...app, timeDifference });
        return signAsApp(name);
      },
    };
  }

  async function asInstallation(id: string, only?: Narrowing, refused?: string): Promise<Identity> {
    const options = { type: 'installation' as const, installationId: id, ...narrowedTo(only) };
    const ask = (refresh: boolean) =>
      refusals.get(JSON.stringify([id, only]), () => auth({ ...options, refresh }));
    let { token, createdAt } = await ask(false);
    // A refresh may join another caller's look into the cache, and so get the old token once more.
    while (token === refused || Date.now() - Date.parse(createdAt) >= TOKEN_TTL_MS)
      ({ token, createdAt } = await ask(true));
    return {
      name: `installation ${id}`,
      token,
      issuedAtMs: Date.parse(createdAt),
      renew: () => asInstallation(id, only, token),
    };
  }

  const ofRepository = (fullName: string) =>
    lookups.get(fullName.toLowerCase(), async () =>
      String((await asApp.rest.apps.getRepoInstallation(repositoryParameters(fullName))).data.id),
    );
  const ofOrganization = (org: string) =>
    lookups.get(org.toLowerCase(), async () =>
      String((await asApp.rest.apps.getOrgInstallation({ org })).data.id),
    );

  return async (scope: Scope): Promise<Identity> => {
    if (scope.kind === 'public') return { name: 'this address' };
    if (scope.kind === 'app') return signAsApp('the App');
    if (scope.kind === 'tokens') return signAsApp("the App's requests for tokens");
    if (scope.kind === 'installation') return asInstallation(scope.installationId, scope.only);
    if (scope.kind === 'organization') return asInstallation(await ofOrganization(scope.login));
    const lookUp = async () => asInstallation(await ofRepository(scope.fullName), scope.only);
    if (!scope.installationId) return lookUp();
    return asInstallation(scope.installationId, scope.only).catch((error: unknown) => {
      // The App was installed anew since the last event that named an installation.
      if (isRefusal(error, 404)) return lookUp();
      throw error;
    });
  };
}

function narrowedTo(only: Narrowing | undefined) {
  if (!only) return {};
  const { permissions, repositoryIds } = only;
  if (Object.keys(permissions).length === 0 || repositoryIds.length === 0)
    throw new Error("A token that is narrowed to nothing would have all of the App's access.");
  // The library's cache takes `admin` for `write`. A name with no value tells them apart, and is not sent.
  const levels: object = { [JSON.stringify(permissions)]: undefined };
  return { permissions: { ...permissions, ...levels }, repositoryIds: repositoryIds.map(BigInt) };
}
