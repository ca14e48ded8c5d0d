import { hasPassed, type PullRequestState } from '../../../../contracts/subjects.js';
import { ACTIONS_APP } from '../../../../core/state/snapshots/check.js';
import { object, text, type Fields } from '../../../../core/state/snapshots/fields.js';

// Which of a commit's checks stand, and which a later one has replaced. In doubt, a failure stands.

type Check = PullRequestState['checks'][number];

export interface StoredCheck extends Omit<Check, 'passed'> {
  suiteId: string | null;
}

export interface StoredJob {
  /** Its check run's. */
  id: string;
  name: string | null;
  runId: string;
  attempt: number;
}

export interface StoredAttempt {
  runId: string;
  attempt: number;
  suiteId: string | null;
  /** The workflow, the event and the head branch. Only runs that share them replace each other. */
  series: string;
  startedAt: string | null;
}

export interface CommitChecks {
  checks: StoredCheck[];
  jobs: StoredJob[];
  attempts: StoredAttempt[];
}

/** The Actions checks of one name in one attempt, in the order of their ids. */
interface Group {
  runId: string;
  attempt: number;
  series: string | undefined;
  startedAt: string | null | undefined;
  checks: StoredCheck[];
  /** How many jobs of that name the attempt is known to have. */
  jobs: number;
}

const collator = new Intl.Collator('en');
const compareIds = (a: string, b: string) => a.length - b.length || (a < b ? -1 : Number(a > b));
const keyOf = (...parts: unknown[]) => JSON.stringify(parts);
const isSkipped = ({ conclusion }: StoredCheck) => conclusion === 'skipped';

function groupBy<Item>(items: Item[], key: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items)
    if (groups.get(key(item))?.push(item) === undefined) groups.set(key(item), [item]);
  return groups;
}

/**
 * `isInDoubt` is set if a check that has not passed may have been replaced, and the runs and jobs that
 * would tell have not arrived.
 */
export function standingChecks(commit: CommitChecks): { checks: Check[]; isInDoubt: boolean } {
  const all = commit.checks.toSorted((a, b) => compareIds(a.id, b.id));
  const byName = groupBy(all, ({ kind, name, app, appId, suiteId }) =>
    kind === 'status'
      ? keyOf((name as string | null)?.toLowerCase())
      : app === ACTIONS_APP
        ? keyOf(app, name)
        : keyOf(appId, suiteId, name),
  );
  let placeOf: ReturnType<typeof indexRuns> | undefined;
  let isInDoubt = false;
  const standing = [...byName.values()].flatMap((named) => {
    if (named.length === 1 || named[0]?.kind === 'status' || named[0]?.app !== ACTIONS_APP)
      return named.slice(-1);
    const judged = judgeActionsChecks(named, (placeOf ??= indexRuns(commit)));
    isInDoubt ||= judged.isInDoubt;
    return judged.standing;
  });
  const order = (a: StoredCheck, b: StoredCheck) =>
    collator.compare(a.name, b.name) || a.kind.localeCompare(b.kind) || compareIds(a.id, b.id);
  return {
    checks: standing.sort(order).map(({ kind, id, name, status, conclusion, url, app, appId }) => ({
      ...{ kind, id, name, status, conclusion, url, app, appId },
      passed: hasPassed(conclusion),
    })),
    isInDoubt,
  };
}

/** Gives a check's place among the runs, or undefined if its attempt is not known. */
function indexRuns({ jobs, attempts }: CommitChecks) {
  const jobOf = new Map(jobs.map((job) => [job.id, job]));
  const namesakes = groupBy(jobs, ({ runId, attempt, name }) => keyOf(runId, attempt, name));
  const rising = attempts.toSorted((a, b) => a.attempt - b.attempt);
  const latestOfRun = new Map(rising.map((run) => [run.runId, run]));
  const runOfSuite = new Map(
    rising.flatMap((run) => (run.suiteId ? [[run.suiteId, run.runId]] : [])),
  );
  const starts = new Map(rising.map((run) => [keyOf(run.runId, run.attempt), run.startedAt]));
  const rerun = new Set([...jobs, ...attempts].flatMap((it) => (it.attempt > 1 ? it.runId : [])));
  return ({ id, suiteId, name }: StoredCheck): Omit<Group, 'checks'> | undefined => {
    const job = jobOf.get(id);
    const runId = job?.runId ?? runOfSuite.get(suiteId ?? '');
    if (runId === undefined || (!job && rerun.has(runId))) return undefined;
    const attempt = job?.attempt ?? 1;
    return {
      runId,
      attempt,
      series: latestOfRun.get(runId)?.series,
      startedAt: starts.get(keyOf(runId, attempt)),
      jobs: namesakes.get(keyOf(runId, attempt, name))?.length ?? 0,
    };
  };
}

function judgeActionsChecks(named: StoredCheck[], placeOf: ReturnType<typeof indexRuns>) {
  const groups = new Map<string, Group>();
  const unplaced: StoredCheck[] = [];
  for (const check of named) {
    const place = placeOf(check);
    if (!place) unplaced.push(check);
    else if (groups.get(keyOf(place.runId, place.attempt))?.checks.push(check) === undefined)
      groups.set(keyOf(place.runId, place.attempt), { ...place, checks: [check] });
  }
  const latestFirst = [...groups.values()].reverse();
  const standing = latestFirst.flatMap((older) => {
    const replaces = (newer: Group) =>
      isLater(newer, older) &&
      newer.checks.length >= Math.max(older.checks.length, older.jobs, newer.jobs);
    const ran = ({ checks }: Group) => checks.filter((check) => !isSkipped(check)).length;
    if (latestFirst.some((newer) => replaces(newer) && ran(newer) >= ran(older))) return [];
    // What was skipped the second time has mended nothing.
    const isReplaced = latestFirst.some(replaces);
    return older.checks.filter(({ conclusion }) => !isReplaced || !hasPassed(conclusion));
  });
  const runs = new Set(latestFirst.map(({ runId }) => runId));
  const lacksFacts =
    unplaced.length > 0 ||
    (runs.size > 1 && latestFirst.some(({ series }) => series === undefined));
  const all = [...standing, ...unplaced];
  return {
    standing: all,
    isInDoubt: lacksFacts && all.some((it) => it !== named.at(-1) && !hasPassed(it.conclusion)),
  };
}

function isLater(a: Group, b: Group): boolean {
  if (a.runId === b.runId) return a.attempt > b.attempt;
  if (a.series === undefined || a.series !== b.series) return false;
  if (a.attempt === 1 && b.attempt === 1) return compareIds(a.runId, b.runId) > 0;
  // An earlier run may be run again after a later one.
  if (a.startedAt && b.startedAt && a.startedAt !== b.startedAt)
    return Date.parse(a.startedAt) > Date.parse(b.startedAt);
  return compareIds(a.checks[0]?.id ?? '', b.checks.at(-1)?.id ?? '') > 0;
}

/** The commit whose checks an event concerns. */
export function commitOfCheck(event: string, payload: Fields): string | null {
  if (event === 'check_run') return text(object(payload.check_run).head_sha);
  // "Re-run all checks". What the other actions say, the check runs' own events do too.
  if (event === 'check_suite' && payload.action === 'rerequested')
    return text(object(payload.check_suite).head_sha);
  return event === 'status' ? text(payload.sha) : null;
}
