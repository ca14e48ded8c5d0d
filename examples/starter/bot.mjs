// Is given a pull request's present state whenever that has changed. This one only notes what it waits
// for, which the dashboard and `hookwarden why` then show. It writes nothing to GitHub.
// For a bot that merges, see node_modules/hookwarden/examples/auto-merge.js.
import { connect } from 'hookwarden';

export function handle({ pullRequest, checks, reviews }) {
  if (pullRequest.state !== 'open') return { note: 'closed' };
  const waiting = checks.filter(({ passed }) => !passed).map(({ name }) => name);
  if (!reviews.some(({ state }) => state === 'approved')) waiting.push('an approval');
  const note = waiting.length > 0 ? `waiting for ${waiting.join(', ')}` : 'ready';
  console.log(`starter: #${pullRequest.number} is ${note}`);
  return { note };
}

// Not when the test imports this file.
if (process.argv[1] === import.meta.filename) await (await connect()).bots.run('starter', handle);
