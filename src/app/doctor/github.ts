import { list, object, text, type Fields } from '../../core/state/snapshots/fields.js';
import { readBots } from '../../features/bots/named/store/bots.js';
import { logSources } from '../../features/recovery/sources.js';
import { describeError } from '../../platform/errors.js';
import { openGitHub, type GitHub } from '../../platform/github/client.js';
import { readGitHubClock } from '../../platform/github/clock.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { hasCredentials } from '../../platform/github/options.js';
import { proxyFor } from '../../platform/http/proxy-rules.js';
import type { Database } from '../../platform/postgres/database.js';
import type { Environment } from '../../platform/settings/variables.js';
import type { Config } from '../../runtime/config.js';
import { checkInstallations, checkTokenAccess, repositoriesToTry } from './access.js';
import { checkHook } from './hooks.js';
import { failed, ok, skipped, type Finding, type Findings } from './rules/check.js';
import { judgeClock } from './rules/clock.js';
import { judgePermissions, neededEvents, neededPermissions } from './rules/needs.js';
import { STEP_MS, tryStep } from './time-limits.js';
import { usageOf } from './usage.js';

const API_URL_FIX =
  "Check the network and GITHUB_API_URL. An Enterprise Server's is https://HOST/api/v3.";

export async function checkGitHubClock(env: Environment): Promise<Finding> {
  if (!hasCredentials(env)) return skipped('Without credentials, GitHub is not asked anything.');
  const clock = await tryStep('GitHub', () => readGitHubClock(env.GITHUB_API_URL, STEP_MS));
  if ('error' in clock) return skipped(`It needs GitHub: ${describeError(clock.error)}.`);
  return clock.value
    ? judgeClock('GitHub', clock.value)
    : skipped("GitHub's answer has no Date header.");
}

export async function checkGitHub(config: Config, db: Database | undefined): Promise<Findings> {
  const unchecked = skipped('It needs working credentials.');
  const without = (credentials: Finding) => ({
    credentials,
    permissions: unchecked,
    events: unchecked,
    hook: unchecked,
  });
  let github;
  try {
    github = openGitHub(config.env, { ...config.settings.github, timeout: STEP_MS });
  } catch (error) {
    return without(failed('They cannot be used.', describeError(error)));
  }
  if (!github) {
    return without(
      failed(
        'None are set, so no missed delivery is recovered and nothing is checked with GitHub.',
        'Run `hookwarden app create`. Or set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_PATH, or GITHUB_TOKEN.',
      ),
    );
  }
  const login = await tryStep('GitHub', () => logIn(github));
  if ('error' in login) return without(loginFailure(github, login.error, config.env));

  const app = login.value;
  // A database that does not answer has a check of its own.
  const bots = (await (db && readBots(db, config.settings.bots))?.catch(() => undefined)) ?? [];
  const usage = { ...usageOf(config), bots };
  const permissions = neededPermissions(usage);
  const sources = [...logSources(github, config.settings.workers.hooks).values()];
  // An App whose own hook is not ours sends us nothing.
  const appEvents = sources.some(({ name }) => name === 'app') ? list(app?.events) : [];
  const parts = { config, db, github, needed: neededEvents(usage), appEvents };
  const [access, ...hooks] = await Promise.all([
    app
      ? checkInstallations(github, permissions, object(app.permissions))
      : checkTokenAccess(await repositoriesToTry(config, db), github, permissions),
    ...sources.map((source) => checkHook(parts, source)),
  ]);
  const noHook = skipped(
    'No hook is known. List those that point at Hookwarden in workers.hooks.sources.',
  );
  return {
    credentials: ok(
      app ? `GitHub knows the App ${String(text(app.slug))}.` : 'GitHub takes the token.',
    ),
    permissions: app ? judgePermissions(permissions, object(app.permissions)) : access,
    ...(app && { installations: access }),
    ...(hooks.length > 0 ? Object.fromEntries(hooks.flat()) : { events: noHook, hook: noHook }),
  };
}

/** Gives the App, or null for a token. `/meta` takes every kind of token, and refuses a bad one. */
async function logIn(github: GitHub): Promise<Fields | null> {
  const { rest } = github.as({ kind: 'app' }, { priority: 'essential' });
  const isApp = github.kind === 'app';
  const answer = object((await (isApp ? rest.apps.getAuthenticated() : rest.meta.get())).data);
  if (!((isApp ? 'permissions' : 'verifiable_password_authentication') in answer))
    throw new Error("The answer is not that of GitHub's API");
  return isApp ? answer : null;
}

function loginFailure({ kind }: GitHub, error: unknown, env: Environment): Finding {
  const detail = `${describeError(error)}.`;
  if (error instanceof RateLimitedError) return skipped(detail);
  const ownFix =
    kind === 'app'
      ? 'Check that GITHUB_APP_ID and the private key belong to the same App, that the key was not deleted, and the clock.'
      : 'The token is wrong, has expired or is blocked. Make a new one for GITHUB_TOKEN.';
  if (isRefusal(error, 401, 403)) return failed(detail, ownFix);
  const proxy = env.proxy && proxyFor(new URL(env.GITHUB_API_URL), env.proxy);
  if (proxy && !isRefusal(error))
    return failed(
      detail,
      env.HOOKWARDEN_USE_PROXY
        ? `Check that the proxy at ${new URL(proxy).host} lets us reach GitHub, or add GitHub's host to no_proxy.`
        : `The environment names a proxy, which is not used unless you set HOOKWARDEN_USE_PROXY=true. If that is not it: ${API_URL_FIX}`,
    );
  // GitHub answers 404 for an App id that does not exist.
  return failed(
    detail,
    isRefusal(error, 404) && kind === 'app' ? `Check GITHUB_APP_ID. ${API_URL_FIX}` : API_URL_FIX,
  );
}
