import { z } from 'zod';
import { runItem } from '../../contracts/worker-runs.js';
import type { AdminParts } from '../../core/feature.js';
import { withDeadline } from '../../platform/deadline.js';
import { describeDuration, SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { word } from '../../platform/http/parameters.js';
import { Problem } from '../../platform/http/problem.js';
import { listInput, PAGE_ROWS, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import { filters, REPOSITORY_FIELD } from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, inWords, prose, relativeTime } from '../../platform/pages/values.js';
import { listOneOffRuns, listRuns, type RunRecord } from '../../runtime/runs/store.js';
import { workers } from '../workers.js';
import { loopColumns, oneOffRuns, unhealthyFirst } from './columns.js';

const RUNS_DEADLINE_MS = 2 * SECOND;
const { outcome } = runItem.shape;

const input = listInput({
  name: z.string(),
  repository: word,
  outcome: outcome.optional(),
  loopsFrom: z.coerce.number().int().min(0).default(0),
});

function describeEvent({ event }: RunRecord) {
  return Object.entries(event ?? {})
    .filter(([name]) => name !== 'run_id' && name !== 'event')
    .map(
      ([name, value]) =>
        `${inWords(name)}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
    )
    .join(', ');
}

const RUN_COLUMNS: Columns<RunRecord> = {
  Started: ({ startedAt, repository }) => [relativeTime(startedAt), aside(repository)],
  Outcome: (run) => badge(run.outcome),
  Kind: ({ trigger, dryRun }) => (dryRun ? 'dry run' : trigger === 'once' ? 'one run' : 'cycle'),
  Took: ({ startedAt, finishedAt }) => finishedAt && describeDuration(+finishedAt - +startedAt),
  Result: (run) => [prose(run.error ?? run.event?.event ?? null), aside(describeEvent(run))],
};

export function workerPage(site: Site, parts: AdminParts): void {
  site.page('/workers/:name', input, async ({ name, loopsFrom, ...filter }, visit) => {
    const worker = workers.find((candidate) => candidate.name === name);
    if (!worker) throw new Problem(404, 'There is no such worker. The overview lists them.');
    // The loops can be steered while PostgreSQL is down, so the page does not depend on it.
    const [report, runs, oneOffs] = await Promise.all([
      parts.monitor.report(),
      withDeadline(listRuns(parts.db, name, filter), RUNS_DEADLINE_MS, 'PostgreSQL').catch(
        describeError,
      ),
      withDeadline(listOneOffRuns(parts.db, name), RUNS_DEADLINE_MS, 'PostgreSQL').catch(() => []),
    ]);
    const repository = filter.repository?.toLowerCase();
    const loops = unhealthyFirst(report.workers).filter(
      (loop) =>
        loop.worker === name && (repository === undefined || loop.repository === repository),
    );
    const end = loopsFrom + PAGE_ROWS;
    const perRepository = worker.scope === 'repository';
    return {
      title: name,
      section: 'Overview',
      lead: `One cycle ${worker.summary}.`,
      body: [
        filters(visit, {
          ...(perRepository && REPOSITORY_FIELD),
          outcome: ['Outcome of the run', outcome.options],
        }),
        pagedTable(
          visit,
          {
            items: loops.slice(loopsFrom, end),
            nextCursor: end < loops.length ? String(end) : null,
          },
          { Loop: (loop) => loop.repository ?? loop.workflowId, ...loopColumns(visit, parts) },
          html`It gets a loop for each repository in the setting <code>repositories</code>.`,
          'loopsFrom',
        ),
        oneOffRuns(oneOffs, visit),
        html`<h2>Runs</h2>`,
        typeof runs === 'string'
          ? html`<p class="notice bad">The runs cannot be listed. ${runs}</p>`
          : pagedTable(
              visit,
              runs,
              RUN_COLUMNS,
              'No run yet. Each cycle, and each press of Run, adds one.',
            ),
      ],
    };
  });
}
