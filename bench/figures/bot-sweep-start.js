// The start of bot-sweep.js with nothing scaled, so that the limits of a minute bind. The repository is
// on its first day, when bot-sync asks about every pull request too.
import { freshRow, idleRow, sweep } from './bot-sweep.js';

const SECONDS = 75;

export default async function botSweepStart(rig) {
  const { fresh, idleMs, done, hits, peaks } = await sweep(rig, {
    speedUp: 1,
    forMs: SECONDS * 1000,
    isNewRepository: true,
  });
  return [
    [
      `The first ${SECONDS} s of a new labeller on 2,000 pull requests, by the real clock`,
      `${hits} limits hit; ${done} done; at most ${peaks[0]} writes a minute`,
      'no limit hit',
      hits === 0 && done > 0,
    ],
    freshRow("A fresh event's label in that time", fresh),
    idleRow('POST to label in another installation, while that sweep waits', idleMs),
  ];
}
