import type { AdminParts } from '../../../core/feature.js';
import { whyLink } from '../../../core/why/link.js';
import { byId } from '../../../platform/http/parameters.js';
import { notFound } from '../../../platform/http/problem.js';
import { card, facts, timeline } from '../../../platform/pages/blocks.js';
import { html } from '../../../platform/pages/html.js';
import { path, withQuery } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import {
  badge,
  inWords,
  link,
  outsideLink,
  prose,
  relativeTime,
} from '../../../platform/pages/values.js';
import { findJobDetail } from '../store/detail.js';
import { jobName } from './list.js';

export function jobPage(site: Site, { db, config }: AdminParts): void {
  site.page('/jobs/:id', byId, async ({ id }) => {
    const job = (await findJobDetail(db, id, config.settings.jobs)) ?? notFound('job', id);
    const { runId, lastAnswer, nextAction } = job;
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
            Next: nextAction && [
              `${nextAction.worker}, `,
              relativeTime(nextAction.at),
              `: ${nextAction.what}`,
            ],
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
