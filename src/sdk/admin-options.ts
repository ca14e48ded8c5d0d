import { UsageError } from '../platform/errors.js';
import { localUrl } from '../platform/http/local-url.js';
import type { Variable } from '../platform/settings/dotenv.js';
import { isHttpUrl } from '../platform/settings/http-url.js';
import { parseVariables } from '../platform/settings/variables.js';

export interface AdminOptions {
  /** Where the admin listener is, such as `http://127.0.0.1:3001`. */
  adminUrl: string;
  adminToken: string;
}

const NAMES = ['ADMIN_HOST', 'ADMIN_PORT', 'ADMIN_TOKEN', 'HOOKWARDEN_BOT_TOKEN'];

/**
 * Reads only its own variables: a bot's `PORT` or `DATABASE_URL` may mean something else. A token that
 * is given wins over the variables. Between the two kinds, `asBot` prefers a bot's.
 */
export function adminOptions(
  variables: Map<string, Variable>,
  given: Partial<AdminOptions> & { botToken?: string },
  asBot = false,
): AdminOptions {
  const own = new Map([...variables].filter(([name]) => NAMES.includes(name)));
  if (given.adminToken) own.set('ADMIN_TOKEN', { value: given.adminToken, origin: 'adminToken' });
  if (given.botToken)
    own.set('HOOKWARDEN_BOT_TOKEN', { value: given.botToken, origin: 'botToken' });
  const env = parseVariables(own, []);
  const prefersBot =
    Boolean(given.adminToken) === Boolean(given.botToken) ? asBot : Boolean(given.botToken);
  const token =
    (prefersBot ? env.HOOKWARDEN_BOT_TOKEN : undefined) ??
    env.ADMIN_TOKEN ??
    env.HOOKWARDEN_BOT_TOKEN;
  if (token === undefined) {
    throw new UsageError(
      "ADMIN_TOKEN is not set. Set it to the server's, or pass `adminToken`. Or run `hookwarden up` in this folder, which generates one. A named bot may have HOOKWARDEN_BOT_TOKEN instead.",
    );
  }
  const adminUrl = given.adminUrl ?? localUrl(env.ADMIN_HOST, env.ADMIN_PORT);
  if (!isHttpUrl(adminUrl, { login: false, query: false })) {
    throw new UsageError(
      'adminUrl must look like http://127.0.0.1:3001, with no user name and no query.',
    );
  }
  return { adminUrl: adminUrl.replace(/(\/api\/v1)?\/*$/, ''), adminToken: token };
}
