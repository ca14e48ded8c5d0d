// 300 repositories, 100,000 open issues and a bot of each kind. The repositories and issues are written in bulk. Each
// repository's pull request, failed run and merge group come by webhooks.
//
// The quiet hour is compressed by moving stored times: every time in the database goes back by an hour, and then each
// loop runs one more cycle. So what an hour makes due comes at once, and a poll counts once however often it would
// repeat. The issues' daily calls are spread evenly, so a 24th of them come, to the stale example. Every other subject
// is called too, and the repository bot's `cron` fires. No run is unfinished, since one that goes silent is looked up.
//
// The rate is measured as in bot-throughput.js: the bots' queues are filled, and no handler runs. Those deliveries
// wake the bots of pull requests, issues and runs.
import pMap from 'p-map';
import { workers } from '../../dist/app/workers.js';
import { eventEnvelope, jobBody, runBody } from '../../dist/dev/github/bodies.js';
import { commitSha } from '../../dist/dev/github/state.js';
import stale from '../../examples/stale.js';
import { emitPullRequest, startGitHubApp } from '../github-app.js';
import { botsAt, keepRunning, postToBots, timeClaims } from '../named-bot.js';
import { countRequests } from '../requests.js';
import { enabledLoops, runAlone, SECRET, until } from '../rig.js';
import { claimRow } from './bot-claim.js';
import { rateRow } from './bot-throughput.js';

const SIZE = { repositories: 300, issues: 100_000, claims: 200 };
/** Above the simulated GitHub's own ids. */
const ISSUE_IDS = 100_000_000;

/** By kind. `has` is what each claim must hold. */
const BOTS = {
  pull_request: { has: ({ pullRequest }) => pullRequest },
  issue: { has: ({ issue }) => issue?.body, handler: stale, permissions: { issues: 'write' } },
  workflow_run: { has: ({ jobs }) => jobs?.length === 1 },
  merge_group: { has: ({ mergeGroup }) => mergeGroup },
  repository: { has: ({ repository }) => repository, options: { cron: '0 * * * *' } },
};
const nameOf = (kind) => kind.replace('_', '-');
const optionsOf = (kind) => ({ on: [kind], ...BOTS[kind].options });

/** Registering fills a bot's queue with the subjects that it lacks. */
async function register(server) {
  for (const kind of Object.keys(BOTS))
    await postToBots(server, `${nameOf(kind)}/register`, optionsOf(kind));
}

async function addBots(server) {
  const bots = await botsAt(server);
  for (const [kind, { permissions }] of Object.entries(BOTS))
    await bots.add(nameOf(kind), { permissions });
  await register(server);
}

/** Past their first day, on which a head with no checks is a gap. */
const FILL_REPOSITORIES = `INSERT INTO github_repositories (id, owner, name, default_branch, installation_id, first_seen_at)
  SELECT id, 'acme', name, 'main', installation, '2020-01-01' FROM unnest($1::bigint[], $2::text[], $3::bigint[]) AS given (id, name, installation)`;

/** Issues `$2` to `$3` over the repositories `$1`, as their `opened` events of two days ago would have left them. */
const FILL_ISSUES = `WITH issues AS (
    INSERT INTO github_issues (id, repository_id, number, title, body, author, labels, github_created_at, github_updated_at)
    SELECT ${ISSUE_IDS} + n, ($1::bigint[])[1 + n % cardinality($1::bigint[])], 1 + n, 'Issue ' || n, repeat(md5(n::text), 15), 'mona', '{bug}', at, at
    FROM generate_series($2::int, $3::int) n, date_trunc('second', now() - interval '2 days') AS at
    RETURNING repository_id, number, github_created_at AS at)
  INSERT INTO github_threads (repository_id, number, saw_opening, comments_complete_at, first_at, event_at, human_at)
  SELECT repository_id, number, true, at, at, at, at FROM issues`;

async function emitOtherSubjects(github, repository) {
  const emit = (event, action, subject) =>
    github.emit(event, { action, [event]: subject, ...eventEnvelope(repository) });
  const pull = github.addPullRequest(repository);
  await emitPullRequest(github, 'opened', pull);
  const run = github.addRun(repository, { head_sha: pull.head.sha, conclusion: 'failure' });
  await emit('workflow_job', 'completed', jobBody(github.addJob(run, { conclusion: 'failure' })));
  await emit('workflow_run', 'completed', runBody(run));
  await emit('merge_group', 'checks_requested', {
    head_sha: commitSha(pull.head.sha),
    head_ref: `refs/heads/gh-readonly-queue/main/pr-${pull.number}`,
    base_sha: repository.branches.main,
    base_ref: 'refs/heads/main',
  });
}

/** Adds repositories and issues until there are that many. */
async function growTo({ db, env }, github, server, { repositories, issues }) {
  const added = [];
  while (github.repositories.size < repositories)
    added.push(github.addRepository(`acme/r${github.repositories.size}`));
  const ids = added.map(({ id }) => id);
  const names = added.map(({ fullName }) => fullName.split('/')[1]);
  await db.query(FILL_REPOSITORIES, [ids, names, added.map((it) => it.installationId)]);
  const [{ count }] = await db.query('SELECT count(*)::int FROM github_issues');
  await db.query(FILL_ISSUES, [ids, count + 1, issues]);
  await pMap(added, (repository) => emitOtherSubjects(github, repository), { concurrency: 16 });
  await until('the merge groups', async () => {
    const queued = await db.query(`SELECT FROM bot_queue WHERE kind = 'merge_group'`);
    return queued.length === repositories;
  });
  await db.query('ANALYZE');
  await register(server);
  await runAlone(env, 'VACUUM ANALYZE');
  await db.query('CHECKPOINT');
}

/** Each claim is released, since some kinds have fewer subjects than there are rounds. */
async function timeEachKind(server, rounds) {
  const medians = {};
  for (const [kind, { has }] of Object.entries(BOTS)) {
    const isWhole = (claim) => claim.kind === kind && claim.complete && has(claim);
    medians[kind] = await timeClaims(server, nameOf(kind), { rounds, endWith: 'release', isWhole });
  }
  return medians;
}

async function moveTimesBack(db, interval) {
  const tables = await db.query(
    `SELECT table_name AS name, string_agg(format('%1$I = %1$I - $1::interval', column_name), ', ') AS changes
     FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
     WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND udt_name = 'timestamptz' AND is_generated = 'NEVER'
     GROUP BY 1 ORDER BY 1`,
  );
  for (const { name, changes } of tables)
    await db.query(`UPDATE ${name} SET ${changes}`, [interval]);
}

/** As if each issue had been handled at some time in the last day. Those of later hours must not fall due while the count is open. */
const SPREAD_ISSUES = `UPDATE bot_queue SET woken = false, saw_gap = false, (handled_at, due_at) = (
    SELECT at - interval '1 day', at FROM (SELECT now() + interval '1 day' * CASE WHEN share <= 1 / 24.0 THEN share ELSE 1 END AS at
      FROM (SELECT (subject_id - ${ISSUE_IDS}) / $1::float8 AS share) place) spread)
  WHERE kind = 'issue'`;

/** The App's name, tokens and delivery log, and GitHub's addresses. */
const OF_NO_SUBJECT = /^\/(app|meta)(\/|$)/;

async function quietHour(rig, github, server, size) {
  const { db, sdk } = rig;
  await db.query(SPREAD_ISSUES, [size.issues]);
  const bots = await botsAt(server);
  const calls = Object.fromEntries(Object.keys(BOTS).map((kind) => [kind, 0]));
  const stops = [];
  async function cycle({ name }) {
    const { outcome } = await sdk.run(name);
    if (outcome !== 'succeeded') throw new Error(`The cycle of ${name} ended as ${outcome}.`);
  }

  const first = github.requests.length;
  const all = await countRequests(rig, github, 'A quiet hour', async () => {
    await moveTimesBack(db, '1 hour');
    await db.query('ANALYZE');
    for (const [kind, { handler }] of Object.entries(BOTS)) {
      const counting = (context) => (calls[kind]++, handler?.(context));
      stops.push(
        keepRunning(bots, nameOf(kind), { ...optionsOf(kind), concurrency: 16 }, counting),
      );
    }
    await pMap(await enabledLoops(server), cycle);
  });
  const ofNone = github.requests.slice(first).filter(({ path }) => OF_NO_SUBJECT.test(path)).length;
  const callsInHour = { ...calls };

  // A count of 0 means something only if a gap would have been counted.
  const [issue] = await db.query(
    `UPDATE github_issues SET conflict_at = now() WHERE id = $1 RETURNING id, number, repository_id`,
    [ISSUE_IDS + size.issues],
  );
  github.addIssue(github.repositories.get(issue.repository_id), {
    id: issue.id,
    number: issue.number,
  });
  const forGap = await countRequests(rig, github, 'One gap', async () => {
    await db.query('UPDATE bot_queue SET due_at = now() WHERE subject_id = $1', [issue.id]);
    await until('a look-up', () =>
      github.requests.some(({ path }) => path.endsWith(`/issues/${issue.number}`)),
    );
  });
  await Promise.all(stops.map((stop) => stop()));

  const { issue: ofIssues, ...ofOthers } = callsInHour;
  const wereCalled =
    ofIssues >= Math.floor(size.issues / 24) &&
    Object.values(ofOthers).every((count) => count >= size.repositories);
  const total = Object.values(callsInHour).reduce((sum, count) => sum + count);
  return [
    'GitHub requests for subjects with no gap, in an hour of moved times',
    `${all - ofNone} in ${total} calls; ${ofNone} for no subject, and ${forGap} once an issue has a gap`,
    '0, and all that is due is called',
    all === ofNone && wereCalled,
  ];
}

export default async function botKinds(rig, size = SIZE) {
  const { github, env } = await startGitHubApp();
  const shortRuns = workers.flatMap(({ name, settings }) =>
    settings.parse({}).onceWindow ? [[name, { onceWindow: '1s' }]] : [],
  );
  const server = await rig.start('serve', {
    env,
    settings: { workers: Object.fromEntries(shortRuns) },
  });
  github.addHook({ url: server.webhookUrl, secret: SECRET });
  await addBots(server);

  const tenth = { repositories: size.repositories / 10, issues: size.issues / 10 };
  await growTo(rig, github, server, tenth);
  // Or the first kinds would warm the server up for the others.
  await timeEachKind(server, size.claims / 2);
  const small = await timeEachKind(server, size.claims);
  await growTo(rig, github, server, size);
  const large = await timeEachKind(server, size.claims);
  const quiet = await quietHour(rig, github, server, size);
  await server.kill();
  await github.close();

  // With no credentials, since the simulated GitHub does not have the subjects of these deliveries.
  const plain = await rig.start('serve');
  const title = 'Stored and applied, with a bot of each kind';
  const rate = await rateRow(title, rig, plain, () => addBots(plain));

  const issues = ({ issues }) => issues.toLocaleString('en');
  const claims = Object.keys(BOTS).map((kind) =>
    claimRow(
      `A claim with on: ${kind}`,
      [large[kind], `${issues(size)} issues`],
      [small[kind], issues(tenth)],
    ),
  );
  return [...claims, rate, quiet];
}
