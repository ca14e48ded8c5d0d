import {
  failed,
  NEEDS_CREDENTIALS,
  ok,
  skipped,
  type Finding,
  type Findings,
} from '../../core/doctor/rules/finding.js';
import { judgePermissions } from '../../core/doctor/rules/needs.js';
import { STEP_MS, tryStep } from '../../core/doctor/time-limits.js';
import type { DoctorParts } from '../../core/feature.js';
import { object, text, type Fields } from '../../core/state/snapshots/fields.js';
import { describeError } from '../../platform/errors.js';
import { openGitHub, type GitHub } from '../../platform/github/client.js';
import { readGitHubClock } from '../../platform/github/clock.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { hasCredentials } from '../../platform/github/options.js';
import { proxyFor } from '../../platform/http/proxy-rules.js';
import type { Environment } from '../../platform/settings/variables.js';
import type { Config } from '../../runtime/config.js';
import { checkInstallations, checkTokenAccess, repositoriesToTry } from './access.js';
import { judgeClock } from './rules/clock.js';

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

type Session = NonNullable<Awaited<DoctorParts['login']>>;

/** A finding says why the credentials do not work. */
export async function tryCredentials(config: Config): Promise<Session | Finding> {
  let github;
  try {
    github = openGitHub(config.env, { ...config.settings.github, timeout: STEP_MS });
  } catch (error) {
    return failed('They cannot be used.', describeError(error));
  }
  if (!github)
    return failed(
      'None are set, so no missed delivery is recovered and nothing is checked with GitHub.',
      'Run `hookwarden app create`. Or set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_PATH, or GITHUB_TOKEN.',
    );
  const login = await tryStep('GitHub', () => logIn(github));
  return 'error' in login
    ? loginFailure(github, login.error, config.env)
    : { github, app: login.value };
}

export async function checkGitHub(
  { config, db, needs }: DoctorParts,
  login: Session | Finding,
): Promise<Findings> {
  if (!('github' in login)) return { credentials: login, permissions: NEEDS_CREDENTIALS };
  const { github, app } = login;
  const { permissions } = await needs;
  if (!app)
    return {
      credentials: ok('GitHub takes the token.'),
      permissions: await checkTokenAccess(await repositoriesToTry(config, db), github, permissions),
    };
  return {
    credentials: ok(`GitHub knows the App ${String(text(app.slug))}.`),
    permissions: judgePermissions(permissions, object(app.permissions)),
    installations: await checkInstallations(github, permissions, object(app.permissions)),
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
