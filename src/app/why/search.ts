import { pullRequestList } from '../../core/state/tables/pull-requests.js';
import { listIssues } from '../../features/issues/store/list.js';
import { jobList } from '../../features/runner-jobs/store/list.js';
import { workflowRunList } from '../../features/workflow-runs/store.js';
import { bullets, card } from '../../platform/pages/blocks.js';
import { html, type Content } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import { aside, badge, cut, link, numbered, outsideLink } from '../../platform/pages/values.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Page } from '../../platform/postgres/page.js';

const limit = 5;

/** The first matches of each list, with a link to the rest. Empty if nothing matches. */
export async function searchEverything(sql: Sql, typed: string): Promise<Content[]> {
  const q = typed.slice(0, 200);
  async function section<Item>(
    title: string,
    all: string,
    listing: Promise<Page<Item>>,
    describe: (item: Item) => Content,
  ) {
    const { items, nextCursor } = await listing;
    const more =
      nextCursor !== null && html`<p>${link(all, `All ${title.toLowerCase()} that match`)}</p>`;
    return items.length > 0 && card(title, bullets(items.map(describe)), more);
  }
  const pullRequests = (title: string, filter: Record<string, string>) =>
    section(
      title,
      withQuery(path('pull-requests'), filter),
      pullRequestList.page(sql, { ...filter, limit }),
      (item) => [
        link(path('pull-requests', item.id), cut(item.title || 'No title')),
        ' ',
        badge(item.state),
        aside(numbered(item)),
      ],
    );
  const sections = await Promise.all([
    pullRequests('Pull requests', { q }),
    pullRequests('Pull requests from a branch', { branch: q }),
    section('Issues', withQuery(path('issues'), { q }), listIssues(sql, { q, limit }), (item) => [
      outsideLink(item.url, cut(item.title || 'No title')),
      ' ',
      badge(item.state),
      aside(numbered(item)),
    ]),
    section(
      'Runs',
      withQuery(path('runs'), { q }),
      workflowRunList.page(sql, { q, limit }),
      (run) => [
        link(withQuery(path('jobs'), { runId: run.id }), cut(run.name || `Run ${run.id}`)),
        ' ',
        badge(run.conclusion ?? run.status),
        aside(run.repository),
      ],
    ),
    section('Jobs', withQuery(path('jobs'), { q }), jobList.page(sql, { q, limit }), (job) => [
      link(path('jobs', job.id), cut(job.name || `Job ${job.id}`)),
      ' ',
      badge(job.conclusion ?? job.status),
      aside(job.repository),
    ]),
  ]);
  return sections.filter(Boolean);
}
