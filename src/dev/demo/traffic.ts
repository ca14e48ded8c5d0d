import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Simulation } from './simulation.js';

const STEP_MS = 4 * SECOND;
const TITLES = [
  'Update the linter',
  'Cache the search index',
  'Shorten the start-up',
  'Log slow queries',
];

/** A pull request is opened, built and merged, over and over. Now and then something goes wrong. */
export async function generateTraffic(simulation: Simulation, signal: AbortSignal): Promise<void> {
  await simulation.openIssue('Uploads time out on slow links');
  let waiting: Awaited<ReturnType<Simulation['openApproved']>> | undefined;
  for (let round = 1; !signal.aborted; round++) {
    const title = TITLES[round % TITLES.length] ?? '';
    const { pullRequest } = await simulation.openPullRequest(title, { drop: round % 5 === 0 });
    // For the reader's own bot, in the tutorial: one is always ready, and the next comes once it is merged.
    if (!waiting || waiting.pullRequest.merged_at !== null) {
      waiting = await simulation.openApproved('acme/docs', title);
      await pause(STEP_MS, signal);
      await waiting.passTest();
    }
    const job = await simulation.startJob();
    await pause(STEP_MS, signal);
    const fails = round % 7 === 0;
    await simulation.endJob(job, fails ? 'failure' : 'success', { silently: fails });
    if (!fails) await simulation.merge(pullRequest);
    await pause(STEP_MS, signal);
  }
}
