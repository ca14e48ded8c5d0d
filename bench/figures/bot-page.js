import { quantile } from '../load.js';
import { runAlone, TOKEN } from '../rig.js';
import { BOT, countCalls, reportChecks, REPOSITORY, startChecks } from './bot-record.js';

const PULLS = 50;
const ROUNDS = 100;
/** Between the id of a pull request and that of its next copy. */
const ID_STEP = 1e12;

/** Every second pull request ends as a failing subject. */
function failOnSome(context) {
  if (context.pullRequest.number % 2 === 0 && context.checks.every(({ passed }) => passed))
    throw new Error('The deployment service answered 503.');
  return reportChecks(context);
}

/** Adds copies `from` to `to` of the real calls. Each is a minute older, and on closed pull requests of its own. */
const multiply = (from, to) => `
  INSERT INTO github_pull_requests (id, repository_id, repository, number, title, state, head_sha)
  SELECT id + n * ${ID_STEP}, repository_id, repository, number + n * ${PULLS}, title, 'closed', md5(head_sha || n)
  FROM github_pull_requests, generate_series(${from}, ${to}) n WHERE id < ${ID_STEP};
  INSERT INTO bot_calls (id, subject_id, started_at, repository_id, duration_ms, bytes, is_interrupted, bot, kind, note, error, input, log)
  SELECT nextval('bot_call_ids'), subject_id + n * ${ID_STEP}, started_at - n * interval '1 min',
    repository_id, duration_ms, bytes, is_interrupted, bot, kind, note, error, input, log
  FROM bot_calls, generate_series(${from}, ${to}) n WHERE subject_id < ${ID_STEP}`;

/** The median time of a page, which must list calls. */
async function timePage(url) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    const response = await fetch(url, { headers: { authorization: `Bearer ${TOKEN}` } });
    const text = await response.text();
    times.push(performance.now() - startedAt);
    if (!response.ok || !text.includes('id="failing"') || !text.includes('data-label="Took"'))
      throw new Error(`${url} was not shown whole.`);
  }
  // The first half warms up the code, which would make the smaller table look the slower one.
  return quantile(times.slice(ROUNDS / 2), 0.5);
}

export default async function botPage(rig, count = 1_000_000) {
  const { db, env } = rig;
  const { server, completeChecks } = await startChecks(rig, PULLS, failOnSome);
  await completeChecks();
  await server.kill();
  const { adminUrl } = await rig.start('server', { loops: [] });
  const real = await countCalls(db);
  let copies = 0;

  async function measureAt(size) {
    const from = copies + 1;
    copies = Math.ceil(size / real) - 1;
    await db.query(multiply(from, copies));
    await runAlone(env, 'VACUUM ANALYZE');
    await db.query('CHECKPOINT');
    // One of the oldest copy, which a search from the newest call would find last.
    const subject = encodeURIComponent(`${REPOSITORY}#${copies * PULLS + 2}`);
    const medians = {};
    for (const [title, query] of Object.entries({
      "A bot's page": '',
      "A bot's page of failed calls": '?failed=true',
      "A bot's page of one subject": `?subject=${subject}`,
      "A bot's page of one subject's failed calls": `?subject=${subject}&failed=true`,
    }))
      medians[title] = await timePage(`${adminUrl}/dashboard/bots/${BOT}${query}`);
    return { medians, stored: (await countCalls(db)).toLocaleString('en') };
  }
  const small = await measureAt(count / 10);
  const large = await measureAt(count);
  return Object.entries(large.medians).map(([title, ms]) => [
    title,
    `${ms.toFixed(1)} ms at ${large.stored} calls, ${small.medians[title].toFixed(1)} ms at ${small.stored}`,
    'under 200 ms, and no slower, within a quarter',
    ms < 200 && ms <= 1.25 * small.medians[title],
  ]);
}
