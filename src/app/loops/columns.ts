import type { AdminParts } from '../../core/feature.js';
import { table, type Columns } from '../../platform/pages/blocks.js';
import { button } from '../../platform/pages/forms.js';
import { html, type Content } from '../../platform/pages/html.js';
import type { Visit } from '../../platform/pages/layout.js';
import { path } from '../../platform/pages/paths.js';
import { aside, badge, dueTime, relativeTime, toneOf } from '../../platform/pages/values.js';
import { loopName, type LoopHealth } from '../../runtime/health/report.js';
import type { RunRecord } from '../../runtime/runs/store.js';

const RISING_URGENCY = ['warn', 'bad'];

export function unhealthyFirst(loops: LoopHealth[]): LoopHealth[] {
  const rank = ({ state }: LoopHealth) => RISING_URGENCY.indexOf(toneOf(state));
  return loops.toSorted((a, b) => rank(b) - rank(a));
}

function temporalLink({ config, temporal }: AdminParts, workflowId: string): Content {
  const base = config.env.TEMPORAL_UI_URL?.replace(/\/+$/, '');
  if (base === undefined) return null;
  const [namespace, id] = [temporal.client.options.namespace, workflowId].map(encodeURIComponent);
  return html`<a
    class="button"
    rel="noreferrer"
    href="${base}/namespaces/${namespace}/workflows/${id}"
    aria-label="Temporal history of ${workflowId}"
    >Temporal</a
  >`;
}

function controls(loop: LoopHealth, visit: Visit, parts: AdminParts): Content {
  const { worker, repository, state, workflowId } = loop;
  if (state === 'unknown') return aside('None while Temporal is down');
  const offer = (label: string, action: string) =>
    button(visit, {
      label,
      subject: loopName(loop),
      action: path('workers', worker, action),
      fields: { repository },
    });
  const waits = state === 'sleeping' || state === 'backing-off';
  const cycles = waits || state === 'running' || state === 'overdue' || state === 'stalled';
  return html`<div class="tools">
    ${state !== 'running' && offer('Run', 'run')}
    ${['stopped', 'failed', 'not-started'].includes(state) && offer('Start', 'start')}
    ${cycles && offer('Pause', 'pause')} ${state === 'paused' && offer('Resume', 'resume')}
    ${state !== 'disabled' && state !== 'not-started' && temporalLink(parts, workflowId)}
  </div>`;
}

export function loopColumns(visit: Visit, parts: AdminParts) {
  return {
    State: ({ state }) => badge(state),
    'Last run': ({ state, lastOutcome, lastCycleAt, lastError }) => [
      lastOutcome
        ? [badge(lastOutcome), ' ', relativeTime(lastCycleAt)]
        : state === 'running' && aside('in its first cycle'),
      aside(lastError),
    ],
    'Next run': ({ nextRunAt }) => dueTime(nextRunAt),
    Actions: (loop) => controls(loop, visit, parts),
  } satisfies Columns<LoopHealth>;
}

export function oneOffRuns(runs: RunRecord[], visit: Visit): Content {
  const columns: Columns<RunRecord> = {
    Run: (run) => [loopName(run), aside(run.dryRun && 'dry run')],
    Started: ({ startedAt }) => relativeTime(startedAt),
    Actions: (run) =>
      button(visit, {
        label: 'Stop',
        subject: `the run of ${loopName(run)}`,
        action: path('workers', run.worker, 'runs', run.runId, 'stop'),
      }),
  };
  return runs.length > 0 && [html`<h2>Running outside a loop</h2>`, table(runs, columns, null)];
}
