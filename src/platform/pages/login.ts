import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { isSecret, NO_TOKEN_ADVICE } from '../http/admin-token.js';
import { Problem } from '../http/problem.js';
import type { Logger } from '../log.js';
import { LOCAL_ENVIRONMENT_FILE } from '../settings/environment.js';
import { html } from './html.js';
import { barePage, HTML_TYPE } from './layout.js';
import { ownPage, path, ROOT } from './paths.js';
import { cookieOptions, type Sessions } from './session.js';

/** Random and unsigned: whoever has not logged in gets nothing that was made from the token. */
const LOGIN_COOKIE = 'hookwarden_login';

interface LoginParts {
  token: string | undefined;
  sessions: Sessions;
  log: Logger;
}

export function formOf({ body }: FastifyRequest): Record<string, unknown> {
  return { ...(body as object | undefined) };
}

function checkForm(request: FastifyRequest, csrf: string | undefined) {
  const { origin = '', 'sec-fetch-site': site } = request.headers;
  // A proxy may rewrite Host. Then the browser's own word decides, which no page can forge.
  const isOurs =
    URL.canParse(origin) && (new URL(origin).host === request.host || site === 'same-origin');
  if (!isOurs) {
    throw new Problem(
      403,
      'The form did not come from this dashboard, so nothing was done. If a proxy is in between, have it pass on the Host header.',
    );
  }
  if (!isSecret(formOf(request).csrf, csrf)) {
    throw new Problem(
      403,
      'The form is out of date, or cookies are blocked, so nothing was done. Load its page again.',
    );
  }
}

function askForToken(
  reply: FastifyReply,
  { token }: LoginParts,
  back: unknown,
  refusal?: string,
): FastifyReply {
  // Kept if there is one, so that the form in another tab stays good.
  const csrf = reply.request.cookies[LOGIN_COOKIE] || randomUUID();
  const error = token === undefined ? `Nobody can log in yet. ${NO_TOKEN_ADVICE}` : refusal;
  const form = html`<form method="post" action="${path('login')}">
    ${error && html`<p class="notice bad" role="alert">${error}</p>`}
    <input type="hidden" name="csrf" value="${csrf}" />
    <input hidden autocomplete="username" value="admin" />
    <input type="hidden" name="back" value="${ownPage(back)}" />
    <label
      >Admin token
      <input type="password" name="token" autocomplete="current-password" required autofocus />
    </label>
    <button class="primary">Log in</button>
    <p class="muted">
      It is the value of <code>ADMIN_TOKEN</code>. If you set none, <code>hookwarden up</code> made
      one and put it in <code>${LOCAL_ENVIRONMENT_FILE}</code>.
    </p>
  </form>`;
  return reply
    .code(401)
    .header('www-authenticate', 'Bearer')
    .setCookie(LOGIN_COOKIE, csrf, cookieOptions(reply.request))
    .type(HTML_TYPE)
    .send(barePage('Log in', form));
}

export function loginRoutes(app: FastifyInstance, parts: LoginParts): void {
  const { token, sessions, log } = parts;
  app.get('/login', (_request, reply) => reply.redirect(ROOT, 303));
  app.post('/login', (request, reply) => {
    checkForm(request, request.cookies[LOGIN_COOKIE]);
    const form = formOf(request);
    if (typeof form.token !== 'string' || !isSecret(form.token.trim(), token)) {
      log.warn({ address: request.ip }, 'a login to the dashboard was refused');
      return askForToken(reply, parts, form.back, 'That is not the admin token.');
    }
    sessions.start(reply);
    return reply.redirect(ownPage(form.back), 303);
  });
}

/** Every route of the scope needs a session, and every POST a form of that session. */
export function requireLogin(scope: FastifyInstance, parts: LoginParts): void {
  scope.addHook('preHandler', async (request, reply) => {
    const csrf = parts.sessions.csrfOf(request);
    if (request.method !== 'POST') {
      if (csrf === undefined) await askForToken(reply, parts, request.url);
    } else if (csrf === undefined) {
      const refusal = 'Your login has ended, so nothing was done.';
      await askForToken(reply, parts, formOf(request).back, refusal);
    } else {
      checkForm(request, csrf);
    }
  });
  scope.post('/logout', async (_request, reply) => {
    await parts.sessions.end(reply);
    return reply.redirect(ROOT, 303);
  });
}
