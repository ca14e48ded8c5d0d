import { connect } from '../dist/index.js';
import { quantile } from './load.js';
import { TOKEN } from './rig.js';

export const botsAt = async ({ adminUrl }) => (await connect({ adminUrl, adminToken: TOKEN })).bots;

/** Runs a bot in this process, with a token of its own. The function that it returns stops it. */
export async function runBot(server, name, options, handler, scope) {
  const { token: botToken } = await (await botsAt(server)).add(name, scope);
  const { bots } = await connect({ adminUrl: server.adminUrl, botToken });
  return keepRunning(bots, name, options, handler);
}

/** The same, for a bot that has been added. */
export function keepRunning(bots, name, options, handler) {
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

/** The median time of a bot's claims, each of which must meet `isWhole`, and is then ended by `endWith`. */
export async function timeClaims(server, name, { rounds, endWith, isWhole }) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const startedAt = performance.now();
    const [claim] = (await postToBots(server, `${name}/claim`, {})).items;
    times.push(performance.now() - startedAt);
    if (!claim || !isWhole(claim))
      throw new Error(
        `The bot ${name} got a wrong claim: ${JSON.stringify(claim)?.slice(0, 2000)}`,
      );
    const { id, claimToken } = claim;
    await postToBots(server, `${name}/claims/${id}/${endWith}`, { claimToken });
  }
  // The first half warms up the code, which would make the smaller table look the slower one.
  return quantile(times.slice(rounds / 2), 0.5);
}
