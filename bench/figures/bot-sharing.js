// One bot in one repository and five in another, over two servers. Each reads the files and the config of a
// new pull request and of a push to it. None writes, since each bot's writes are its own.
import { emitPullRequest, makeLongKnown, startGitHubApp } from '../github-app.js';
import { CONTENTS, filesIn, push } from '../labeller.js';
import { runBot } from '../named-bot.js';
import { countRequests, QUICK_SYNC } from '../requests.js';
import { SECRET, until } from '../rig.js';

/** Long enough for the bots to ask while the first request is under way. */
const LATENCY_MS = 100;

async function measure(rig, github, servers, botCount) {
  const fullName = `acme/with-${botCount}`;
  const repository = github.addRepository(fullName, { contents: CONTENTS });
  github.addHook({ repository, url: servers[0].webhookUrl, secret: SECRET });
  const count = (title, work) => countRequests(rig, github, `${fullName}, ${title}`, work);
  // The warm-up makes the repository known and gets each server its token, and leaves the config unread.
  const first = github.addPullRequest(repository);
  const readers = new Map();
  const stops = [];
  for (let n = 0; n < botCount; n++) {
    async function handler({ pullRequest, files, config }) {
      if (Number(pullRequest.number) === first.number)
        return void (await config(`warm-up-${n}.yml`));
      const [areas, changed] = await Promise.all([config('areas.yml'), files()]);
      const key = changed.map(({ path }) => path).join();
      if (areas) readers.set(key, new Set(readers.get(key)).add(n));
    }
    const scope = { repositories: [fullName] };
    stops.push(await runBot(servers[n % 2], `bot-${n}-of-${botCount}`, {}, handler, scope));
  }
  await count('warm-up', () => emitPullRequest(github, 'opened', first));
  await makeLongKnown(rig.db, repository);

  const pull = github.addPullRequest(repository, { files: filesIn('api') });
  async function read(action) {
    await emitPullRequest(github, action, pull);
    await until('every bot', () => readers.get(pull.files[0].filename)?.size === botCount);
  }
  const requests = await count('opened and pushed', async () => {
    await read('opened');
    push(pull, filesIn('docs'));
    await read('synchronize');
  });
  await Promise.all(stops.map((stop) => stop()));
  return requests;
}

export default async function botSharing(rig) {
  const { github, env } = await startGitHubApp({ latencyMs: LATENCY_MS });
  const options = { env, settings: QUICK_SYNC };
  const servers = [await rig.start('serve', options), await rig.start('server', options)];
  const five = await measure(rig, github, servers, 5);
  const one = await measure(rig, github, servers, 1);
  await github.close();
  return [
    [
      'GitHub requests of five bots that read the same files and config',
      `${five}, and of one bot ${one}`,
      'those of one',
      five <= one,
    ],
  ];
}
