import type { Auth, Caller, Credentials, Narrowing } from './auth.js';
import { eventEnvelope, ownerOf, permissionBody, type Body } from './bodies.js';
import type { Limits } from './limits.js';
import {
  APP_LOGIN,
  createRouter,
  found,
  NOT_FOUND,
  ok,
  refuse,
  type Reply,
  type RepositoryCall,
} from './route.js';
import { actionsRoutes } from './routes/actions.js';
import { appRoutes, hookBody } from './routes/app.js';
import { branchRoutes } from './routes/branches.js';
import { checkRoutes } from './routes/checks.js';
import { deliveryRoutes } from './routes/deliveries.js';
import { issueRoutes } from './routes/issues.js';
import { pullRequestRoutes } from './routes/pull-requests.js';
import { repositoryRoutes } from './routes/repository.js';
import type { Repository, Schemas, State } from './state.js';
import type { Webhooks } from './webhooks.js';

interface Parts {
  settings: Credentials & {
    prefix: string;
    logDays: number;
    onEvent?: (event: string, payload: object) => unknown;
  };
  state: State;
  auth: Auth;
  limits: Limits;
  webhooks: Webhooks;
}

const OPEN_TO_ALL = /^\/(meta|rate_limit)$/;
const APP_ONLY = /^\/app(\/|$)|^\/(repos\/[^/]+|repositories|orgs)\/[^/]+\/installation$/;
const IN_REPOSITORY = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(.*)$/;

function installationOf(repository: Repository | undefined): Reply {
  if (repository?.installationId == null) return NOT_FOUND;
  const body = { id: repository.installationId, account: { login: ownerOf(repository) } };
  return ok(body satisfies Omit<Body<Schemas['installation']>, 'id'>);
}

function canSee(caller: Caller, { accessible, installationId, id }: Repository): boolean {
  if (caller.kind !== 'installation') return accessible;
  const isCovered = caller.repository_ids?.includes(id) ?? true;
  return accessible && isCovered && caller.installationId === String(installationId);
}

/** What GitHub answers to a caller who is within the limits. */
export function createApi({ settings, state, auth, limits, webhooks }: Parts) {
  const { appHook, organizationHook, repositoryHook } = webhooks;
  const { installed } = state;

  const general = createRouter({
    'GET /meta': () => ok({ verifiable_password_authentication: false, ...state.meta }),
    'GET /rate_limit': ({ caller }) =>
      found(limits.quotaOf(caller.name), (rate): Body<Schemas['rate-limit-overview']> => ({
        resources: { core: rate },
        rate,
      })),
    'GET /app': () =>
      ok({ id: settings.app?.id, slug: 'simulated', ...state.app } satisfies Body<
        Schemas['integration']
      >),
    'GET /user/(\\d+)': ({ captured: [id] }) =>
      found(
        [...state.users].find((it) => String(it.id) === id),
        (user) => user,
      ),
    'GET /users/([^/]+)': ({ captured: [login = ''] }) =>
      found(state.findUser(login), (user) => user),
    'GET /orgs/([^/]+)/teams/([^/]+)': ({ captured: [org, slug] }) =>
      found(state.teams.get(`${org}/${slug}`), () => ({ slug })),
    'GET /orgs/([^/]+)/teams/([^/]+)/memberships/([^/]+)': ({
      captured: [org, slug, login = ''],
    }) =>
      state.teams.get(`${org}/${slug}`)?.includes(login)
        ? ok({ role: 'member', state: 'active' } satisfies Body<Schemas['team-membership']>)
        : NOT_FOUND,
    'GET /orgs/([^/]+)/installation': ({ captured: [login] }) =>
      installationOf(installed().find((it) => ownerOf(it) === login)),
    'POST /app/installations/(\\d+)/access_tokens': ({ captured: [id = ''], body }) =>
      installed().some((it) => String(it.installationId) === id)
        ? {
            status: 201,
            body: auth.issueToken(id, body as Narrowing) satisfies Schemas['installation-token'],
          }
        : NOT_FOUND,
    ...appRoutes(state, webhooks),
    ...deliveryRoutes(webhooks, settings, '/app/hook', appHook),
    ...deliveryRoutes(
      webhooks,
      settings,
      '/orgs/([^/]+)/hooks/(\\d+)',
      ({ captured: [login, id] }) => organizationHook(login, id),
    ),
  });

  const inRepository = createRouter<RepositoryCall>({
    ...actionsRoutes,
    // Before the route of a commit, whose ref may hold slashes.
    ...pullRequestRoutes,
    ...repositoryRoutes,
    ...issueRoutes,
    ...checkRoutes,
    ...branchRoutes,
    'GET /hooks/(\\d+)': ({ repository, captured: [id] }) =>
      found(repositoryHook(repository, id), hookBody),
    'GET /collaborators/([^/]+)/permission': ({ repository, captured: [login = ''] }) =>
      found(state.findUser(login), (user) => permissionBody(repository, user)),
    'GET /installation': ({ repository }) => installationOf(repository),
    ...deliveryRoutes<RepositoryCall>(webhooks, settings, '/hooks/(\\d+)', (call) =>
      repositoryHook(call.repository, call.captured[0]),
    ),
  });

  return (method: string, path: string, url: URL, caller: Caller, body?: unknown): Reply => {
    if (APP_ONLY.test(path)) {
      if (caller.kind !== 'app') return refuse(401, 'A JSON web token could not be decoded');
    } else if (!OPEN_TO_ALL.test(path) && ['app', 'anonymous'].includes(caller.kind)) {
      return refuse(401, 'Requires authentication');
    }
    const call = { url, caller, body, captured: [] };
    const [, name, id = '', rest] = IN_REPOSITORY.exec(path) ?? [];
    if (rest === undefined) return general(method, path, call);

    const repository = name ? state.findRepository(name) : state.repositories.get(id);
    if (!repository || !canSee(caller, repository)) return NOT_FOUND;
    if (name && name.toLowerCase() !== repository.fullName.toLowerCase()) {
      const location = `${url.origin}${settings.prefix}/repositories/${String(repository.id)}${rest}${url.search}`;
      return refuse(method === 'GET' ? 301 : 307, 'Moved Permanently', { location });
    }
    const announce = (event: string, payload: object) =>
      void settings.onEvent?.(event, {
        ...eventEnvelope(repository),
        sender: { login: APP_LOGIN, type: 'Bot' },
        ...payload,
      });
    return inRepository(method, rest, { ...call, repository, state, announce });
  };
}
