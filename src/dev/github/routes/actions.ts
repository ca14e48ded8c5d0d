import { DAY } from '../../../platform/duration.js';
import { jobBody, runBody } from '../bodies.js';
import { numberedPage } from '../paging.js';
import {
  found,
  NOT_FOUND,
  refuse,
  type Reply,
  type RepositoryCall,
  type Routes,
} from '../route.js';
import { timestamp, type Run } from '../state.js';

const FILTERED_RESULTS = 1000;
const RERUN_WITHIN_MS = 30 * DAY;

/** Takes `>x`, `>=x`, `<x`, `<=x`, `x..y` and `x`. A date alone stands for its whole day. */
function isCreated({ created_at }: Run, range: string): boolean {
  const compare = (bound: string) =>
    bound.length === 10
      ? created_at.slice(0, 10).localeCompare(bound)
      : Date.parse(created_at) - Date.parse(bound);
  const [from = '', to] = range.split('..');
  if (to !== undefined)
    return (from === '*' || compare(from) >= 0) && (to === '*' || compare(to) <= 0);
  const [, operator = '', bound = ''] = /^([<>]?=?)(.*)$/.exec(range) ?? [];
  const order = compare(bound);
  if (order === 0) return operator === '' || operator.includes('=');
  return operator.includes(order > 0 ? '>' : '<');
}

const RUN_FILTERS = new Map<string, (run: Run, value: string) => boolean>([
  ['status', (run, value) => run.status === value || run.conclusion === value],
  ['branch', (run, value) => run.head_branch === value],
  ['event', (run, value) => run.event === value],
  ['head_sha', (run, value) => run.head_sha === value],
  ['created', isCreated],
]);

function listRuns(url: URL, all: Run[]): Reply {
  const filters = [...url.searchParams].filter(([name]) => RUN_FILTERS.has(name));
  const runs = all
    .filter((run) => filters.every(([name, value]) => RUN_FILTERS.get(name)?.(run, value)))
    .sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at) || (a.id < b.id ? 1 : -1));
  return numberedPage(url, filters.length > 0 ? runs.slice(0, FILTERED_RESULTS) : runs, (page) => ({
    total_count: runs.length,
    workflow_runs: page.map(runBody),
  }));
}

function rerun(run: Run | undefined): Reply {
  if (!run) return NOT_FOUND;
  if (run.status !== 'completed') return refuse(403, 'This workflow is already running');
  if (Date.parse(run.created_at) < Date.now() - RERUN_WITHIN_MS)
    return refuse(403, 'Unable to retry this workflow run because it was created over a month ago');
  run.run_attempt++;
  run.status = 'queued';
  run.conclusion = null;
  run.updated_at = run.run_started_at = timestamp();
  return { status: 201, body: {} };
}

export const actionsRoutes: Routes<RepositoryCall> = {
  'GET /actions/jobs/(\\d+)': ({ repository, captured: [id = ''] }) =>
    found(repository.jobs.get(id), jobBody),
  'GET /actions/runs': ({ url, repository }) => listRuns(url, [...repository.runs.values()]),
  'GET /actions/workflows/(\\d+)/runs': ({ url, repository, captured: [id] }) =>
    listRuns(
      url,
      [...repository.runs.values()].filter((run) => String(run.workflow_id) === id),
    ),
  'GET /actions/runs/(\\d+)': ({ repository, captured: [id = ''] }) =>
    found(repository.runs.get(id), runBody),
  'GET /actions/runs/(\\d+)/jobs': ({ url, repository, captured: [id = ''] }) => {
    const run = repository.runs.get(id);
    if (!run) return NOT_FOUND;
    const all = url.searchParams.get('filter') === 'all';
    const jobs = [...repository.jobs.values()].filter(
      (job) => job.run === run && (all || job.run_attempt === run.run_attempt),
    );
    return numberedPage(url, jobs, (page) => ({
      total_count: jobs.length,
      jobs: page.map(jobBody),
    }));
  },
  'POST /actions/runs/(\\d+)/rerun': ({ repository, captured: [id = ''] }) =>
    rerun(repository.runs.get(id)),
};
