import { postToBots, timeClaims } from '../named-bot.js';
import { runAlone } from '../rig.js';

/** Open pull requests `from` to `to`, over 500 repositories, each with 10 checks and 2 reviews. */
const fill = (from, to) => `
  INSERT INTO github_pull_requests (id, repository_id, repository, number, title, state, head_sha, complete_at)
  SELECT n, n % 500, 'acme/r' || n % 500, n, 'Title', 'open', md5(n::text), now() FROM generate_series(${from}, ${to}) n;
  INSERT INTO github_check_runs (id, repository_id, head_sha, name, status, conclusion)
  SELECT c * 1000000 + n, n % 500, md5(n::text), 'check ' || c, 'completed', 'success'
  FROM generate_series(1, 10) c, generate_series(${from}, ${to}) n;
  INSERT INTO github_reviews (id, repository_id, pull_request_id, author, state)
  SELECT r * 1000000 + n, n % 500, n, 'reviewer ' || r, 'approved' FROM generate_series(1, 2) r, generate_series(${from}, ${to}) n`;

const BOTS = { 'A claim': {}, 'A claim with onePerRepository': { onePerRepository: true } };
const CLAIMS = { rounds: 600, endWith: 'finish', isWhole: ({ checks }) => checks.length === 10 };

export const claimRow = (title, [largeMs, large], [smallMs, small]) => [
  title,
  `${largeMs.toFixed(1)} ms at ${large}, ${smallMs.toFixed(1)} ms at ${small}`,
  'under 20 ms, and no slower, within a quarter',
  largeMs < 20 && largeMs <= 1.25 * smallMs,
];

export default async function botClaim({ db, env, start }) {
  const server = await start('serve', { loops: [] });

  async function measureAt(from, to) {
    await db.query(fill(from, to));
    for (const [name, options] of Object.values(BOTS).entries())
      await postToBots(server, `${name}/register`, options);
    await runAlone(env, 'VACUUM ANALYZE');
    await db.query('CHECKPOINT');
    const medians = [];
    for (const name of Object.keys(BOTS).keys())
      medians.push(await timeClaims(server, name, CLAIMS));
    return medians;
  }
  const small = await measureAt(1, 10_000);
  const large = await measureAt(10_001, 100_000);
  return Object.keys(BOTS).map((figure, index) =>
    claimRow(figure, [large[index], '100,000 pull requests'], [small[index], '10,000']),
  );
}
