import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { World } from './world.js';

const BEAT_MS = 4 * SECOND;
const TITLES = [
  'Update the linter',
  'Cache the search index',
  'Shorten the start-up',
  'Log slow queries',
];

/** A pull request is opened, built and merged, over and over. Now and then something goes wrong. */
export async function keepTrafficGoing(world: World, signal: AbortSignal): Promise<void> {
  await world.openIssue('Uploads time out on slow links');
  for (let round = 1; !signal.aborted; round++) {
    const title = TITLES[round % TITLES.length] ?? '';
    const { pullRequest } = await world.openPullRequest(title, { drop: round % 5 === 0 });
    const job = await world.startJob();
    await pause(BEAT_MS, signal);
    const fails = round % 7 === 0;
    await world.endJob(job, fails ? 'failure' : 'success', { silently: fails });
    if (!fails) await world.merge(pullRequest);
    await pause(BEAT_MS, signal);
  }
}
