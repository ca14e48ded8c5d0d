import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import { pause, withDeadline } from '../../platform/deadline.js';
import { describeDuration, SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { word } from '../../platform/http/parameters.js';
import { Problem } from '../../platform/http/problem.js';
import { listInput, PAGE_ROWS, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import { filters, REPOSITORY_FIELD } from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, inWords, prose, relativeTime } from '../../platform/pages/values.js';
import { loopName } from '../../runtime/health/report.js';
import { loopId, WAITING_FOR_WORKER } from '../../runtime/loops/contract.js';
import { steerLoop } from '../../runtime/loops/steering.js';
import { runItem } from '../../runtime/runs/item.js';
import { startRun } from '../../runtime/runs/one-off.js';
import { listRuns, type RunRecord } from '../../runtime/runs/store.js';
import { findLoop, workers } from '../workers.js';
import { loopColumns, unhealthyFirst } from './columns.js';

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
    const [report, runs] = await Promise.all([
      parts.monitor.report(),
      withDeadline(listRuns(parts.db, name, filter), RUNS_DEADLINE_MS, 'PostgreSQL').catch(
        describeError,
      ),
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

const SETTLE_MS = 2 * SECOND;

const SIGNALS = {
  trigger: ['runNow', 'was told to run now'],
  pause: ['pause', 'was told to pause. A cycle that is under way ends first'],
  resume: ['resume', 'was told to resume'],
} as const;

const steeringInput = z.object({
  name: z.string(),
  action: z.enum(['run', 'trigger', 'pause', 'resume']),
  repository: z.string().optional(),
});

export function steeringActions(site: Site, { temporal, monitor, log }: AdminParts): void {
  async function readLoopState(id: string): Promise<string> {
    const loop = (await monitor.report()).workers.find(({ workflowId }) => workflowId === id);
    return JSON.stringify([loop?.state, loop?.lastCycleAt]);
  }

  site.action('/workers/:name/:action', steeringInput, async ({ name, action, repository }) => {
    const target = findLoop(name, repository);
    const subject = loopName(target);
    log.info({ ...target, action }, 'a worker is steered from the dashboard');
    if (action === 'run') {
      await startRun(temporal, target, {});
      return `One run of ${subject} was started outside its loop. The worker's page lists its runs.`;
    }
    const workflowId = loopId(target.worker, target.repository);
    const [signal, words] = SIGNALS[action];
    const before = await readLoopState(workflowId);
    if (!(await steerLoop(temporal, target, signal)).taken)
      return `${subject} ${WAITING_FOR_WORKER}`;
    // Without this wait, the next page would still offer the button that was just pressed.
    const limit = AbortSignal.timeout(SETTLE_MS);
    while (!limit.aborted && (await readLoopState(workflowId)) === before) await pause(100);
    return `${subject} ${words}.`;
  });
}
