import { ownerOf, repositoryBody } from '../bodies.js';
import { numberedPage } from '../paging.js';
import { found, refuse, type Routes } from '../route.js';
import type { Repository, Schemas, State } from '../state.js';
import type { Hook, Webhooks } from '../webhooks.js';

function configBody({ url = '', secret }: Hook): Schemas['webhook-config'] {
  return { url, content_type: 'json', insecure_ssl: '0', ...(secret && { secret: '********' }) };
}

export function hookBody(hook: Hook) {
  const { id, active = true, events = ['*'] } = hook;
  return { id, active, events, config: configBody(hook) };
}

export function appRoutes(state: State, { appHook, organizationHook }: Webhooks): Routes {
  const { installed } = state;
  const installationBody = (repository: Repository) => ({
    id: repository.installationId,
    account: { login: ownerOf(repository) },
    suspended_at: null,
    ...state.app,
    ...state.installationChanges.get(String(repository.installationId)),
  });

  return {
    'GET /app/hook/config': () => found(appHook(), configBody),
    'GET /orgs/([^/]+)/hooks/(\\d+)': ({ captured: [login, id] }) =>
      found(organizationHook(login, id), hookBody),
    'GET /app/installations': ({ url }) => {
      const oneOfEach = new Map(installed().map((it) => [String(it.installationId), it]));
      return numberedPage(url, [...oneOfEach.values()], (page) => page.map(installationBody));
    },
    'GET /installation/repositories': ({ url, caller }) => {
      if (caller.kind !== 'installation')
        return refuse(403, 'You must authenticate with an installation access token');
      const own = installed().filter(
        (it) => it.accessible && String(it.installationId) === caller.installationId,
      );
      return numberedPage(url, own, (page) => ({
        total_count: own.length,
        repositories: page.map(repositoryBody),
      }));
    },
  };
}
