import { connect } from '../dist/index.js';
import { TOKEN } from './rig.js';

export const botsAt = async ({ adminUrl }) => (await connect({ adminUrl, adminToken: TOKEN })).bots;

/** Runs a bot in this process, with a token of its own. The function that it returns stops it. */
export async function runBot(server, name, options, handler, scope) {
  const { token: botToken } = await (await botsAt(server)).add(name, scope);
  const { bots } = await connect({ adminUrl: server.adminUrl, botToken });
  const stop = new AbortController();
  const running = bots.run(name, { ...options, signal: stop.signal }, handler);
  return () => (stop.abort(), running);
}

export async function postToBots({ adminUrl }, path, body) {
  const response = await fetch(`${adminUrl}/api/v1/bots/${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  return response.json();
}
