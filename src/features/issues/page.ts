import { ISSUE_KINDS, ISSUE_PRIORITIES, type IssueItem } from '../../contracts/issues.js';
import type { AdminParts } from '../../core/feature.js';
import { whyLink } from '../../core/why/link.js';
import { searchSection } from '../../core/why/search.js';
import { listInput, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import {
  filters,
  ORDER_FIELD,
  REPOSITORY_FIELD,
  searchFields,
  whichFirst,
} from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import type { Site } from '../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  numbered,
  outsideLink,
  prose,
  relativeTime,
} from '../../platform/pages/values.js';
import { issueList, listIssues } from './store/list.js';

const input = listInput(issueList.filters.shape);

const COLUMNS: Columns<IssueItem> = {
  Issue: (issue) => [
    outsideLink(issue.url, cut(issue.title || 'No title')),
    aside([numbered(issue), ...issue.labels].join(' · ')),
  ],
  State: ({ state }) => badge(state),
  'Classification (model-labelled)': ({ classification: said }) =>
    said && [
      prose(`${said.kind}, ${said.priority} priority, ${said.component}: ${said.summary}`),
      aside(
        `${said.source} by ${said.model}${said.inputCut ? ', from the start of the text only' : ''}`,
      ),
    ],
  Changed: ({ githubUpdatedAt }) => relativeTime(githubUpdatedAt),
  More: (issue) => issue.repository !== null && issue.number !== null && whyLink(numbered(issue)),
};

export function issuesPage(site: Site, { db }: AdminParts): void {
  site.page('/issues', input, async (query, visit) => ({
    title: 'Issues',
    lead: `The ${whichFirst(query)} change first. No person has checked a classification.`,
    body: [
      filters(visit, {
        ...searchFields('words, or #42'),
        ...REPOSITORY_FIELD,
        state: ['State', ['open', 'closed']],
        label: ['Label', 'bug'],
        kind: ['Model-labelled kind', ISSUE_KINDS],
        priority: ['Model-labelled priority', ISSUE_PRIORITIES],
        ...ORDER_FIELD,
      }),
      pagedTable(
        visit,
        await listIssues(db, query),
        COLUMNS,
        html`No issue yet. They come with the <code>issues</code> event, or from polling the setting
          <code>repositories</code>.`,
      ),
    ],
  }));
}

export const searchIssues = searchSection('Issues', 'issues', listIssues, (item) => [
  outsideLink(item.url, cut(item.title || 'No title')),
  ' ',
  badge(item.state),
  aside(numbered(item)),
]);
