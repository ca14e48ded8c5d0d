import { JOB_STATUSES, type JobItem } from '../../contracts/jobs.js';
import type { AdminParts } from '../../core/feature.js';
import { readWhyContext } from '../../core/why/context.js';
import { whyLink } from '../../core/why/link.js';
import { searchSection } from '../../core/why/search.js';
import { whyLoopIsIdle } from '../../core/why/timing.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound } from '../../platform/http/problem.js';
import {
  card,
  facts,
  listInput,
  pagedTable,
  timeline,
  type Columns,
} from '../../platform/pages/blocks.js';
import {
  ACTIONS_FIELDS,
  filters,
  ORDER_FIELD,
  REPOSITORY_FIELD,
  searchFields,
} from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  dueTime,
  inWords,
  link,
  outsideLink,
  prose,
  relativeTime,
  withCode,
} from '../../platform/pages/values.js';
import { findJobDetail } from './store/detail.js';
import { jobList } from './store/list.js';

const input = listInput(jobList.filters.shape);

const jobName = ({ name, id }: JobItem) => cut(name || `Job ${id}`);

const COLUMNS: Columns<JobItem> = {
  Job: (job) => [link(path('jobs', job.id), jobName(job)), aside(job.workflowName)],
  Repository: ({ repository, headBranch }) => [prose(repository), aside(headBranch)],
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
        ...searchFields('words of its name'),
        ...REPOSITORY_FIELD,
        status: ['Status', JOB_STATUSES],
        ...ACTIONS_FIELDS,
        label: ['Label', 'self-hosted'],
        runId: ['Run', 'its id'],
        ...ORDER_FIELD,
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

export function jobPage(site: Site, parts: AdminParts): void {
  const { db, config } = parts;
  site.page('/jobs/:id', byId, async ({ id }) => {
    const job = (await findJobDetail(db, id, config.settings.jobs)) ?? notFound('job', id);
    const { runId, lastAnswer, nextAction } = job;
    const idle = nextAction && whyLoopIsIdle(await readWhyContext(parts), nextAction.worker);
    const history = job.history.map(({ at, to, conclusion, cause, detail }) => ({
      at,
      text: [badge(conclusion ?? to), ` Cause: ${inWords(cause)}. `, prose(detail)],
    }));
    return {
      title: jobName(job),
      section: 'Jobs',
      lead: outsideLink(job.url, `Job ${id}`),
      tools: whyLink(job.url),
      body: [
        card(
          'Job',
          facts({
            Status: badge(job.status),
            Conclusion: badge(job.conclusion),
            Repository: job.repository,
            Workflow: prose(job.workflowName),
            Run:
              runId &&
              link(withQuery(path('jobs'), { runId }), `${runId}, attempt ${job.runAttempt}`),
            Labels: prose(job.labels.join(', ')),
            Runner: prose(job.runnerName),
            'Claimed by': prose(job.claimedBy),
            Enqueued: relativeTime(job.enqueuedAt),
            "GitHub's last answer": lastAnswer && [
              prose(lastAnswer.text),
              ', ',
              relativeTime(lastAnswer.at),
            ],
            Next:
              nextAction &&
              (idle
                ? withCode(`Nothing: ${idle}.`)
                : [`${nextAction.worker}, `, dueTime(nextAction.at), `: ${nextAction.what}`]),
          }),
        ),
        card(
          'History',
          history.length > 0
            ? timeline(history)
            : html`<p class="muted">Each change of its status will be listed here.</p>`,
        ),
      ],
    };
  });
}

export const searchJobs = searchSection('Jobs', 'jobs', jobList.page, (job) => [
  link(path('jobs', job.id), cut(job.name || `Job ${job.id}`)),
  ' ',
  badge(job.conclusion ?? job.status),
  aside(job.repository),
]);
