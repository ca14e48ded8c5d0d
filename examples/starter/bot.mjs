// Is given a pull request's present state whenever that has changed, and says what it wants of it.
// The dashboard and `hookwarden why` show its note. More bots are in node_modules/hookwarden/examples.
import { connect, isMain } from 'hookwarden';

// It writes nothing to GitHub until you connect an App, set this, and run:
//   npx hookwarden bots update starter --permission pull_requests:write
const MAY_WRITE = false;

export default function handle({ pullRequest, checks, reviews }) {
  if (pullRequest.state !== 'open') return { note: 'closed' };
  const waiting = checks.filter(({ passed }) => !passed).map(({ name }) => name);
  if (!reviews.some(({ state }) => state === 'approved')) waiting.push('an approval');
  const note = waiting.length > 0 ? `waiting for ${waiting.join(', ')}` : 'ready';
  console.log(`starter: #${pullRequest.number} is ${note}`);
  const want = { labels: waiting.length > 0 ? [] : ['ready'] };
  return MAY_WRITE ? { note, want } : { note };
}

// Not when the test imports this file.
if (isMain(import.meta)) await (await connect()).bots.run('starter', handle);
