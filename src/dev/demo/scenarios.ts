import { deliveryList } from '../../core/deliveries/store/deliveries.js';
import { pullRequestList } from '../../core/state/tables/pull-requests.js';
import { pause } from '../../platform/deadline.js';
import { describeDuration, MINUTE, SECOND } from '../../platform/duration.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { jobs as jobCalls } from '../../sdk/jobs.js';
import type { Simulation } from './simulation.js';

const TIMEOUT_MS = 2 * MINUTE;
/** Where the demo's own auto-merge bot works. */
export const BOT_REPOSITORY = 'acme/web';
const POLL_MS = SECOND / 4;

export interface ScenarioContext {
  db: Sql;
  simulation: Simulation;
  jobs: ReturnType<typeof jobCalls>;
  say: (line: string) => void;
  signal: AbortSignal;
}

/** What `why` can be asked about afterwards. */
export interface Subjects {
  pullRequest: string;
  guid: string;
  jobUrl: string;
}

/** Makes four things go wrong at GitHub, and reports each repair once the database shows it. */
export async function runScenarios(context: ScenarioContext): Promise<Subjects> {
  const startedMs = Date.now();
  const labelled = (scenario: string) => (text: string) => {
    const seconds = Math.round((Date.now() - startedMs) / SECOND);
    context.say(`${String(seconds).padStart(4)}s  ${scenario.padEnd(17)}  ${text}`);
  };
  const [pullRequest, guid, jobUrl] = await Promise.all([
    idlePullRequest({ ...context, say: labelled('idle pull request') }),
    missedDelivery({ ...context, say: labelled('missed delivery') }),
    stuckJob({ ...context, say: labelled('stuck job') }),
    autoMerge({ ...context, say: labelled('auto-merge') }),
  ]);
  return { pullRequest, guid, jobUrl };
}

async function waitFor<Row>(
  what: string,
  signal: AbortSignal,
  read: () => Promise<Row | undefined>,
  shows: (row: Row) => boolean = () => true,
): Promise<Row> {
  for (const untilMs = Date.now() + TIMEOUT_MS; Date.now() < untilMs;) {
    signal.throwIfAborted();
    const row = await read();
    if (row !== undefined && shows(row)) return row;
    await pause(POLL_MS, signal);
  }
  throw new Error(`The demo did not see ${what} within ${describeDuration(TIMEOUT_MS)}`);
}

async function idlePullRequest({ db, simulation, say, signal }: ScenarioContext): Promise<string> {
  const { pullRequest, name } = await simulation.openPullRequest('Retry uploads that time out');
  const read = () => pullRequestList.find(db, String(pullRequest.id));
  const finished = (retries: number) =>
    waitFor(
      `the bot finish ${name}`,
      signal,
      read,
      (row) => row.processingState === 'PROCESSED' && row.idleRetryCount >= retries,
    );
  await finished(0);
  say(`${name} was opened, and the bot claimed and finished it. Now nobody touches it.`);
  await waitFor('an idle retry', signal, read, (row) => row.idleRetryCount > 0);
  say(`idle-pull-requests found ${name} stalled, and handed it back.`);
  await finished(1);
  say(`RETRIED: the bot claimed ${name} again, and finished it.`);
  return name;
}

async function missedDelivery({ db, simulation, say, signal }: ScenarioContext): Promise<string> {
  // GitHub's log has whole seconds, and nothing from before the first migration is recovered.
  await pause(2 * SECOND, signal);
  const { guid, name } = await simulation.openPullRequest('Drop the old export format', {
    drop: true,
  });
  say(`${name} was opened, but its webhook got a 502 on the way. GitHub never retries.`);
  const missed = 'SELECT id FROM github_missed_deliveries WHERE id = $1';
  await waitFor(
    'the missed delivery found',
    signal,
    async () => (await db.query<object>(missed, [guid]))[0],
  );
  say(`hooks found ${guid} in GitHub's log, and not in ours.`);
  await waitFor(
    'the missed delivery recovered',
    signal,
    () => deliveryList.find(db, guid),
    ({ source, state }) => source === 'recovered' && state === 'applied',
  );
  say(`RECOVERED: its payload was fetched and applied, so ${name} is in our tables.`);
  return guid;
}

async function stuckJob({ simulation, jobs, say, signal }: ScenarioContext): Promise<string> {
  const job = await simulation.startJob();
  const id = String(job.id);
  const read = () => jobs.get(id).catch(() => undefined);
  await waitFor('the job start', signal, read, ({ status }) => status === 'running');
  await simulation.endJob(job, 'failure', { silently: true });
  say(`Job ${id} lost its runner, and GitHub sent no event. Our row still says running.`);
  const { conclusion, url } = await waitFor('the job reaped', signal, read, ({ history }) =>
    history.some(({ cause, to }) => cause === 'reaper' && to === 'completed'),
  );
  say(`REAPED: orphaned-runners asked GitHub, and ended job ${id} as ${String(conclusion)}.`);
  return url ?? id;
}

async function autoMerge({ db, simulation, say, signal }: ScenarioContext): Promise<void> {
  await pause(2 * SECOND, signal);
  const { pullRequest, name, passTest } = await simulation.openApproved(
    BOT_REPOSITORY,
    'Speed up the login page',
  );
  const read = async () =>
    (
      await db.query<{ note: string | null }>('SELECT note FROM bot_queue WHERE subject_id = $1', [
        pullRequest.id,
      ])
    )[0];
  await waitFor('the bot wait', signal, read, ({ note }) => note === 'waiting for test');
  say(`${name} is approved, and the bot notes "waiting for test".`);
  await passTest({ drop: true });
  say('Its test passed, but that webhook got a 502 too.');
  await waitFor('the merge', signal, read, () => pullRequest.merged_at !== null);

  say(
    `MERGED: the recovered event woke the bot, and bot-writer asked GitHub once more and merged ${name}.`,
  );
}
