import type { AdminParts } from '../../../core/feature.js';
import { JOB_STATUSES } from '../../../core/state/jobs/job.js';
import { listInput, pagedTable, type Columns } from '../../../platform/pages/blocks.js';
import { filters, REPOSITORY_FIELD } from '../../../platform/pages/forms.js';
import { html } from '../../../platform/pages/html.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { aside, badge, cut, link, prose, relativeTime } from '../../../platform/pages/values.js';
import type { JobItem } from '../rules/items.js';
import { jobList } from '../store/list.js';

const input = listInput(jobList.filters.shape);

export const jobName = ({ name, id }: JobItem) => cut(name || `Job ${id}`);

const COLUMNS: Columns<JobItem> = {
  Job: (job) => [link(path('jobs', job.id), jobName(job)), aside(job.workflowName)],
  Repository: ({ repository }) => prose(repository),
  Status: ({ status, conclusion }) => badge(conclusion ?? status),
  Runner: ({ runnerName, labels }) => [prose(runnerName), aside(labels.join(', '))],
  Enqueued: ({ enqueuedAt }) => relativeTime(enqueuedAt),
};

export function jobsPage(site: Site, { db }: AdminParts): void {
  site.page('/jobs', input, async (query, visit) => ({
    title: 'Jobs',
    lead: 'Runner jobs of GitHub Actions, the latest first.',
    body: [
      filters(visit, {
        ...REPOSITORY_FIELD,
        status: ['Status', JOB_STATUSES],
        label: ['Label', 'self-hosted'],
        runId: ['Run', 'its id'],
      }),
      pagedTable(
        visit,
        await jobList.page(db, query),
        COLUMNS,
        html`No job yet. They come with the <code>workflow_job</code> event.`,
      ),
    ],
  }));
}
