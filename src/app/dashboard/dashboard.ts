import cookie from '@fastify/cookie';
import formBody from '@fastify/formbody';
import type { FastifyInstance } from 'fastify';
import { featuresOf, type AdminParts } from '../../core/feature.js';
import { Problem } from '../../platform/http/problem.js';
import { assetRoutes } from '../../platform/pages/assets.js';
import { html } from '../../platform/pages/html.js';
import { barePage, fullPage, HTML_TYPE, type Menu } from '../../platform/pages/layout.js';
import { loginRoutes, requireLogin } from '../../platform/pages/login.js';
import { ownPage, path, ROOT } from '../../platform/pages/paths.js';
import { createSessions, type Sessions } from '../../platform/pages/session.js';
import { createSite, type Frame } from '../../platform/pages/site.js';
import { withCode } from '../../platform/pages/values.js';
import { steeringActions } from '../loops/actions.js';
import { workerPage } from '../loops/page.js';
import { searchPage } from '../why/page.js';
import { outageBanner } from './banner.js';
import { followLogouts } from './logouts.js';
import { overviewPage } from './overview.js';

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  // With `no-referrer`, browsers would send our own forms with the origin `null`.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Cookies and forms are read in this scope alone, so a session opens nothing outside it. */
export async function addDashboard(app: FastifyInstance, parts: AdminParts): Promise<void> {
  const token = parts.config.env.ADMIN_TOKEN;
  const closed = new AbortController();
  app.addHook('onClose', () => closed.abort());
  const sessions = createSessions(token, followLogouts(parts, closed.signal));
  const login = { token, sessions, log: parts.log };
  const features = featuresOf(parts.config);
  const sections = features.flatMap(({ menu = {} }) => Object.entries(menu));
  const menu: Menu = [
    ['Overview', ROOT],
    ...sections.map(([title, page]) => [title, path(page)] as const),
  ];

  const frame = { menu, banner: () => outageBanner(parts) };
  app.get('/', (_request, reply) => reply.redirect(ROOT));
  await app.register(
    async (open) => {
      await open.register(cookie);
      await open.register(formBody);
      open.addHook('onRequest', (_request, reply, done) => {
        void reply.headers(HEADERS);
        done();
      });
      showProblemsAsPages(open, sessions, frame);
      assetRoutes(open);
      loginRoutes(open, login);
      await open.register((guarded, _options, done) => {
        guarded.addHook('onRequest', async (request) => {
          await sessions.refresh(request);
        });
        requireLogin(guarded, login);
        const site = createSite(guarded, sessions, frame);
        const ofFeatures = features.flatMap(({ pages = [] }) => pages);
        for (const add of [overviewPage, workerPage, steeringActions, searchPage, ...ofFeatures])
          add(site, parts);
        guarded.get('/*', () => {
          throw new Problem(404, 'There is no such page. The menu lists them all.');
        });
        done();
      });
    },
    { prefix: ROOT },
  );
}

/** The listener has already put the error into words, as it does for the API. */
function showProblemsAsPages(scope: FastifyInstance, sessions: Sessions, { menu, banner }: Frame) {
  scope.addHook('onSend', async (request, reply, payload) => {
    if (!String(reply.getHeader('content-type')).includes('problem+json')) return payload;
    const { title, detail } = JSON.parse(payload as string) as { title: string; detail: string };
    const csrf = sessions.csrfOf(request);
    const outage = csrf !== undefined && (await banner());
    // Under a banner, the driver's words are only a detail.
    const cause =
      outage && reply.statusCode === 503
        ? html`<details>
            <summary>The cause</summary>
            ${withCode(detail)}
          </details>`
        : html`<p class="notice bad" role="alert">${withCode(detail)}</p>`;
    const body = html`${cause}
      <p><a href="${ROOT}">Go to the overview</a></p>`;
    void reply.type(HTML_TYPE);
    return csrf === undefined
      ? barePage(title, body)
      : fullPage(
          { title, body },
          { address: ownPage(request.url), csrf },
          { menu, banner: outage },
        );
  });
}
