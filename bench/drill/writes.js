// What the drill does to the bots' writes, and what it asks of them afterwards.
import { hasLabels, hasOneSummary } from '../labeller.js';
import { until } from '../rig.js';

/** Somebody else's, on every pull request and issue. */
export const OTHER_LABELS = ['bug'];
/** Odd, so that labels and comments take turns at it. */
const LOSE_EVERY = 7;
const LOST_OF_EACH_METHOD = 200;

/** Some writes take effect and get no answer, beginning with the first of each method. */
export function loseAnswers(github, { fullName }) {
  const path = new RegExp(`^/repos/${fullName}/`);
  for (const method of ['POST', 'PATCH', 'PUT', 'DELETE'])
    for (let n = 0; n < LOST_OF_EACH_METHOD; n++)
      github.addFault({ method, path, connection: 'drop', after: n * (LOSE_EVERY - 1), times: 1 });
}

/** Kills both workers, since either may be the writer, once GitHub has added `what` and before it answers. */
export async function killWriter({ github, processes }, what) {
  const both = [0, 1];
  let isKilled = false;
  github.addFault({
    method: 'POST',
    path: new RegExp(`/issues/\\d+/${what}$`),
    times: 1,
    async during() {
      await Promise.all(both.map((index) => processes.kill('worker', index)));
      isKilled = true;
    },
  });
  await until(`a write of ${what}`, () => isKilled);
  for (const index of both) await processes.restart('worker', index);
}

export function allRow(title, items, isRight) {
  const count = items.filter(isRight).length;
  return [title, `${count} of ${items.length}`, 'all', count > 0 && count === items.length];
}

export const writesTo = (github) =>
  github.requests.filter(({ method, path }) => method !== 'GET' && /\/(issues|pulls)\//.test(path));

export function checkWrites(github, pulls) {
  const writes = writesTo(github);
  const lost = writes.filter(({ status }) => status === null);
  const comments = lost.filter(({ path }) => path.endsWith('/comments')).length;
  return [
    allRow('Pull requests with the wanted labels', pulls, (pull) => hasLabels(pull, OTHER_LABELS)),
    allRow('Pull requests with exactly one comment, up to date', pulls, hasOneSummary),
    [
      'Writes that got no answer',
      `${lost.length} of ${writes.length}, ${comments} of them new comments`,
      'some',
      comments > 0,
    ],
  ];
}
