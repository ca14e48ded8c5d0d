// The labeller that the figures and the drill run, and what it must leave at GitHub.
import { commitSha, timestamp } from '../dist/dev/github/state.js';
import { runBot } from './named-bot.js';

const AREAS = ['api', 'docs', 'web'];
export const CONTENTS = {
  '.github/areas.yml': AREAS.map((area) => `${area}: ${area}/\n`).join(''),
};

async function labeller({ files, config, commands }) {
  const areas = (await config('areas.yml')) ?? {};
  const paths = (await files()).map(({ path }) => path);
  const labels = Object.keys(areas).filter((area) =>
    paths.some((path) => path.startsWith(areas[area])),
  );
  const last = commands.at(-1);
  const hold = last?.isNew && { [last.name === 'hold' ? 'addLabels' : 'removeLabels']: ['hold'] };
  return { want: { labels, ...hold, comments: { summary: `${paths.length} files changed` } } };
}

export const runLabeller = (server, repositories, options = {}) =>
  runBot(
    server,
    'labeller',
    { commands: { hold: 'write', unhold: 'write' }, ...options },
    labeller,
    { repositories, permissions: { pull_requests: 'write' } },
  );

/** One file for each. */
export const filesIn = (...areas) => areas.map((area, n) => ({ filename: `${area}/${n}.md` }));

export function push(pull, files) {
  const head = { ...pull.head, sha: commitSha(pull.head.sha) };
  return Object.assign(pull, { head, files, updated_at: timestamp() });
}

/** Whether it has the labels of its files and the `others`, and no more. */
export function hasLabels({ files, labels }, others = []) {
  const wanted = [...new Set(files.map(({ filename }) => filename.split('/')[0])), ...others];
  return labels.toSorted().join() === wanted.sort().join();
}

export function hasOneComment({ comments }, text) {
  const own = comments.filter(({ user }) => user.type === 'Bot');
  return own.length === 1 && own[0].body.endsWith(`\n${text}`);
}

export const hasOneSummary = (pull) => hasOneComment(pull, `${pull.files.length} files changed`);

export const isLabelled = (pull) => hasLabels(pull) && hasOneSummary(pull);
