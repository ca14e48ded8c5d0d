// What the drill does to the bots' writes, and what it asks of them afterwards.
import { hasLabels, hasOneSummary } from '../labeller.js';
import { until } from '../rig.js';

/** Somebody else's, on every pull request. */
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

export function checkWrites(github, pulls) {
  const row = (title, isRight) => {
    const count = pulls.filter(isRight).length;
    return [title, `${count} of ${pulls.length}`, 'all', count === pulls.length];
  };
  const writes = github.requests.filter(
    ({ method, path }) => method !== 'GET' && /\/(issues|pulls)\//.test(path),
  );
  const lost = writes.filter(({ status }) => status === null);
  const comments = lost.filter(({ path }) => path.endsWith('/comments')).length;
  return [
    row('Pull requests with the wanted labels', (pull) => hasLabels(pull, OTHER_LABELS)),
    row('Pull requests with exactly one comment, up to date', hasOneSummary),
    [
      'Writes that got no answer',
      `${lost.length} of ${writes.length}, ${comments} of them new comments`,
      'some',
      comments > 0,
    ],
  ];
}
