import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { printError } from '../../platform/cli/output.js';
import { HOUR, MINUTE } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { API_VERSION } from '../../platform/github/parameters.js';
import { httpPost } from '../../platform/http/post.js';
import { html, type Content } from '../../platform/pages/html.js';
import { parseJson } from '../../platform/text/raw-json.js';
import { registrationUrl } from './manifest.js';
import type { CreatedApp } from './save.js';

const createdApp = z.object({
  id: z.int(),
  pem: z.string(),
  webhook_secret: z.string(),
  html_url: z.string(),
});

const WRONG_STATE =
  'That address is not from this run of `hookwarden app create`: its `state` differs.';

export interface Registration {
  apiUrl: string;
  organization: string | undefined;
  manifest: object;
  port: number;
  /** For a browser on another machine, which cannot reach our page. */
  isRemote: boolean;
}

async function exchangeCode(apiUrl: string, code: string): Promise<CreatedApp> {
  const { status, text } = await httpPost(`${apiUrl}/app-manifests/${code}/conversions`, {
    body: '',
    headers: { 'x-github-api-version': API_VERSION },
    timeoutMs: MINUTE,
    maxAnswerBytes: 1024 * 1024,
  });
  const app = createdApp.safeParse(parseJson(text)).data;
  if (app) return app;
  throw new Error(`GitHub answered ${status}. A code works once, and for an hour`);
}

const pageOf = (body: Content) =>
  html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" /><title>Create the GitHub App</title
      >${body}
    </html>`.toString();

/**
 * GitHub's manifest flow: a browser posts the manifest, and comes back with a code, which is traded for
 * the App. `save` runs before the browser is answered.
 */
export async function registerApp<Saved>(
  { apiUrl, organization, manifest, port, isRemote }: Registration,
  save: (app: CreatedApp) => Saved,
): Promise<Saved> {
  const state = randomBytes(16).toString('hex');
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    throw new Error(`Port ${port} cannot be used. Give another --port`, { cause });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const action = registrationUrl(apiUrl, organization, state);
  const whole = JSON.stringify({ ...manifest, redirect_url: `${origin}/created` });
  const form = html`<form method="post" action="${action}">
    <input type="hidden" name="manifest" value="${whole}" /><button>Continue to GitHub</button>
  </form>`;

  const outcome: { settle?: (result: Promise<Saved>) => void } = {};
  const finished = new Promise<Saved>((resolve) => (outcome.settle = resolve));

  /** Returns what to tell the user. After a code that GitHub does not take, another may follow. */
  async function take(code: string | null): Promise<{ message: Content; done?: () => void }> {
    try {
      if (!/^[\w-]+$/.test(code ?? ''))
        throw new Error('That is neither the code nor the address with it');
      const app = await exchangeCode(apiUrl, String(code));
      const saving = Promise.resolve().then(() => save(app));
      const message = await saving.then(
        () => 'The App is created and saved. The terminal has the next steps.',
        () => 'The App is created, but saving it failed. The terminal says where its key is.',
      );
      return { message, done: () => outcome.settle?.(saving) };
    } catch (error) {
      const message = `${describeError(error)}. Reload the page, or paste the address again.`;
      printError(message);
      return { message };
    }
  }

  server.on('request', ({ url = '' }, response) => {
    const { pathname, searchParams } = new URL(origin + (url.startsWith('/') ? url : '/'));
    const send = (status: number, body: Content, then?: () => void) => {
      const headers = {
        'content-type': 'text/html; charset=utf-8',
        'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
        'cache-control': 'no-store',
      };
      // Also for a browser that has left meanwhile.
      if (then && response.destroyed) then();
      else if (then) response.once('close', then);
      response.writeHead(status, headers).end(pageOf(body));
    };
    if (searchParams.get('state') !== state) send(403, WRONG_STATE.replaceAll('`', ''));
    else if (pathname !== '/created')
      send(
        200,
        html`<h1>Create the GitHub App</h1>
          ${form}
          <pre>${JSON.stringify(manifest, null, 2)}</pre>`,
      );
    else
      void take(searchParams.get('code')).then(({ message, done }) =>
        send(done ? 200 : 502, message, done),
      );
  });

  const pasted = createInterface({ input: process.stdin }).on('line', (line) => {
    const text = line.trim();
    const query = text.includes('?')
      ? new URLSearchParams(text.slice(text.indexOf('?')))
      : undefined;
    if (query && query.get('state') !== state) printError(WRONG_STATE);
    else if (text !== '') void take(query ? query.get('code') : text).then(({ done }) => done?.());
  });

  printError(
    isRemote
      ? `Paste this whole address into the address bar of a browser in which you are logged in to GitHub:\n\ndata:text/html;base64,${Buffer.from(pageOf(form)).toString('base64')}\n\nGitHub then sends the browser to ${origin}, which it cannot reach. Paste that address here, or only its code.`
      : `Open this in a browser in which you are logged in to GitHub:\n\n${origin}/?state=${state}\n\nIf the browser is on another machine, press Ctrl-C and add --paste.`,
  );
  const late = new Error('No code came within an hour. Run this again.');
  const timer = setTimeout(() => outcome.settle?.(Promise.reject(late)), HOUR);
  try {
    return await finished;
  } finally {
    clearTimeout(timer);
    pasted.close();
    server.close().closeAllConnections();
  }
}
