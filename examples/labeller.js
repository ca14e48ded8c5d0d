// Labels a pull request by the folders that it changes. .github/areas.yml has lines like `docs: docs/`.
//
//   hookwarden bots add labeller --permission pull_requests:write
import { connect, isMain } from 'hookwarden';

export default async function labeller({ pullRequest, files, config }) {
  if (pullRequest.state !== 'open') return;
  const areas = Object.entries((await config('areas.yml')) ?? {});
  const paths = (await files()).map(({ path }) => path);
  const touched = areas.filter(([, folder]) => paths.some((path) => path.startsWith(folder)));
  const labels = touched.map(([label]) => label);
  return { want: { labels, comments: { summary: `${paths.length} files changed` } } };
}

if (isMain(import.meta))
  await (await connect()).bots.run('labeller', { wakeOn: ['pull_request'] }, labeller);
