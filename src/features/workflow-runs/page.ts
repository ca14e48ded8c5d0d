import { byPartOfWorkflow } from '../../contracts/fields.js';
import type { WorkflowRunItem } from '../../contracts/workflow-runs.js';
import type { AdminParts } from '../../core/feature.js';
import { whyLink } from '../../core/why/link.js';
import { searchSection } from '../../core/why/search.js';
import { listInput, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import {
  ACTIONS_FIELDS,
  filters,
  ORDER_FIELD,
  REPOSITORY_FIELD,
  searchFields,
  whichFirst,
} from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  link,
  outsideLink,
  prose,
  relativeTime,
} from '../../platform/pages/values.js';
import { workflowRunList } from './store.js';

const input = listInput(workflowRunList.filters.shape);

const COLUMNS: Columns<WorkflowRunItem> = {
  Run: ({ id, url, name, workflowName, runNumber, runAttempt }) => [
    outsideLink(url, cut(name || `Run ${id}`)),
    aside(
      `${workflowName === name ? '' : `${String(workflowName)} `}${runNumber === null ? id : `#${runNumber}`}, attempt ${runAttempt}`,
    ),
  ],
  Repository: ({ repository, headBranch }) => [prose(repository), aside(headBranch)],
  Status: ({ status, conclusion }) => badge(conclusion ?? status),
  Event: ({ event }) => prose(event),
  Created: ({ githubCreatedAt }) => relativeTime(githubCreatedAt),
  More: ({ id, url }) =>
    html`<div class="tools">
      <a
        class="button"
        href="${withQuery(path('jobs'), { runId: id })}"
        aria-label="Jobs of run ${id}"
        >Jobs</a
      >
      ${whyLink(url)}
    </div>`,
};

export function runsPage(site: Site, { db }: AdminParts): void {
  site.page('/runs', input, async (query, visit) => ({
    title: 'Runs',
    lead: `Workflow runs of GitHub Actions, the ${whichFirst(query)} first. A worker's own runs are on its page.`,
    body: [
      filters(visit, {
        ...searchFields('words, or #42'),
        ...REPOSITORY_FIELD,
        status: [
          'Status',
          ['requested', 'pending', 'queued', 'waiting', 'in_progress', 'completed'],
        ],
        ...ACTIONS_FIELDS,
        ...ORDER_FIELD,
      }),
      pagedTable(
        visit,
        await workflowRunList.page(db, byPartOfWorkflow(query)),
        COLUMNS,
        html`No run yet. They come with the <code>workflow_run</code> event.`,
      ),
    ],
  }));
}

export const searchRuns = searchSection('Runs', 'runs', workflowRunList.page, (run) => [
  link(withQuery(path('jobs'), { runId: run.id }), cut(run.name || `Run ${run.id}`)),
  ' ',
  badge(run.conclusion ?? run.status),
  aside(run.repository),
]);
