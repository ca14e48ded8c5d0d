import { byPartOfWorkflow } from '../../contracts/fields.js';
import { JOB_STATUSES, type JobItem } from '../../contracts/jobs.js';
import type { AdminParts } from '../../core/feature.js';
import { readWhyContext } from '../../core/why/context.js';
import { whyLink } from '../../core/why/link.js';
import { searchSection } from '../../core/why/search.js';
import { nextSteps } from '../../core/why/steps.js';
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
  button,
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
  inWords,
  link,
  outsideLink,
  prose,
  relativeTime,
} from '../../platform/pages/values.js';
import { lookUpNow } from './look-up-now.js';
import { findJobDetail } from './store/detail.js';
import { jobList } from './store/list.js';
import { whyJob } from './why.js';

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
    lead: `Runner jobs of GitHub Actions, the ${whichFirst(query)} first.`,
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
        await jobList.page(db, byPartOfWorkflow(query)),
        COLUMNS,
        html`No job yet. They come with the <code>workflow_job</code> event.`,
      ),
    ],
  }));
}

export function jobPage(site: Site, parts: AdminParts): void {
  const { db, config } = parts;
  site.page('/jobs/:id', byId, async ({ id }, visit) => {
    const job = (await findJobDetail(db, id, config.settings.jobs)) ?? notFound('job', id);
    const { runId, lastAnswer, status } = job;
    const context = await readWhyContext(parts);
    const why = await whyJob(
      { ...parts, context },
      { kind: 'job', host: null, repository: job.repository ?? '', id, runId },
    );
    const canLookUp = context.hasCredentials && status !== 'completed' && status !== 'claimed';
    const history = job.history.map(({ at, to, conclusion, cause, detail }) => ({
      at,
      text: [badge(conclusion ?? to), ` Cause: ${inWords(cause)}. `, prose(detail)],
    }));
    return {
      title: jobName(job),
      section: 'Jobs',
      lead: outsideLink(job.url, `Job ${id}`),
      tools: [
        canLookUp &&
          button(visit, {
            label: 'Look up now',
            subject: 'this job',
            action: path('jobs', id, 'look-up'),
          }),
        whyLink(job.url),
      ],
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
          }),
        ),
        card('What happens next', nextSteps(why?.next ?? [])),
        card(
          'History',
          history.length > 0
            ? timeline(history)
            : html`<p class="muted">Each change of its status will be listed here.</p>`,
        ),
      ],
    };
  });

  site.action('/jobs/:id/look-up', byId, ({ id }) => lookUpNow(parts, id));
}

export const searchJobs = searchSection('Jobs', 'jobs', jobList.page, (job) => [
  link(path('jobs', job.id), cut(job.name || `Job ${job.id}`)),
  ' ',
  badge(job.conclusion ?? job.status),
  aside(job.repository),
]);
