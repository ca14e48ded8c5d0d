import { z } from 'zod';
import { PROCESSING_STATES, type PullRequestItem } from '../../../contracts/pull-requests.js';
import { byId } from '../../../platform/http/parameters.js';
import { notFound } from '../../../platform/http/problem.js';
import {
  card,
  facts,
  listInput,
  pagedTable,
  timeline,
  type Columns,
} from '../../../platform/pages/blocks.js';
import {
  filters,
  ORDER_FIELD,
  REPOSITORY_FIELD,
  searchFields,
  whichFirst,
} from '../../../platform/pages/forms.js';
import { html, type Content } from '../../../platform/pages/html.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  inWords,
  link,
  numbered,
  outsideLink,
  prose,
  relativeTime,
} from '../../../platform/pages/values.js';
import { describeSubject, type AdminParts } from '../../feature.js';
import { whyLink } from '../../why/link.js';
import { searchSection } from '../../why/search.js';
import { isQueueInUse, pullRequestList } from '../tables/pull-requests.js';
import { MAX_ENTRIES, readTimeline, type Entry } from './timeline.js';

const titleOf = ({ title }: PullRequestItem) => cut(title || 'No title');
const stateOf = ({ state, merged, draft }: PullRequestItem) =>
  badge(merged ? 'merged' : draft && state === 'open' ? 'draft' : state);

const COLUMNS: Columns<PullRequestItem> = {
  'Pull request': (item) => [
    link(path('pull-requests', item.id), titleOf(item)),
    aside([numbered(item), ...item.labels].join(' · ')),
  ],
  State: stateOf,
  Branch: ({ headRef }) => prose(headRef),
  Author: ({ author }) => prose(author),
  Changed: ({ githubUpdatedAt }) => relativeTime(githubUpdatedAt),
};

/** The states that the list's badges show. */
const SHOWN_STATES = {
  merged: { state: undefined, merged: true },
  draft: { state: 'open', draft: true },
};

const input = listInput({
  ...pullRequestList.filters.shape,
  state: z.enum(['open', 'closed', 'all', 'merged', 'draft']).optional(),
});

const byState = (state: z.output<typeof input>['state']) =>
  state === 'merged' || state === 'draft'
    ? SHOWN_STATES[state]
    : { state: state === 'all' ? undefined : state };

export function pullRequestsPage(site: Site, { db }: AdminParts): void {
  site.page('/pull-requests', input, async (query, visit) => ({
    title: 'Pull requests',
    lead: `The ${whichFirst(query)} change first.`,
    body: [
      filters(visit, {
        ...searchFields('words, or #42'),
        ...REPOSITORY_FIELD,
        state: ['State', ['open', 'draft', 'closed', 'merged']],
        branch: ['Branch', 'its name'],
        author: ['Author', 'a login'],
        label: ['Label', 'bug'],
        ...((query.processingState ?? (await isQueueInUse(db))) && {
          processingState: ['Processing state', PROCESSING_STATES] as const,
        }),
        ...ORDER_FIELD,
      }),
      pagedTable(
        visit,
        await pullRequestList.page(db, { ...query, ...byState(query.state) }),
        COLUMNS,
        html`No pull request yet. They come with the <code>pull_request</code> event, or from
          <code>hookwarden backfill</code>.`,
      ),
    ],
  }));
}

const WORDS = {
  check: 'The check',
  review: 'A review by',
  delivery: 'The delivery',
  forward: 'A forward to',
};

function describeEntry({ kind, name, state, detail, url, guid }: Entry): Content {
  const label = cut(name ?? 'unknown', 100);
  return [
    `${WORDS[kind]} `,
    guid === null ? outsideLink(url, label) : link(path('deliveries', guid), label),
    ' ',
    // A verdict on an older commit is no green light.
    kind === 'review' && detail !== null && state !== null
      ? badge('outdated', inWords(state))
      : badge(state),
    ' ',
    prose(detail),
  ];
}

export function pullRequestPage(site: Site, parts: AdminParts): void {
  const { db } = parts;
  site.page('/pull-requests/:id', byId, async ({ id }, visit) => {
    const item = (await pullRequestList.find(db, id)) ?? notFound('pull request', id);
    const details = await describeSubject(parts, { kind: 'pull_request', id }, visit);
    const entries = [
      ...(await readTimeline(db, item)).map((entry) => ({
        at: entry.at,
        text: describeEntry(entry),
      })),
      ...details.flatMap(({ timeline = [] }) => timeline),
    ]
      .sort((a, b) => a.at.getTime() - b.at.getTime())
      .slice(-MAX_ENTRIES);
    return {
      title: titleOf(item),
      section: 'Pull requests',
      lead: outsideLink(item.url, cut(numbered(item))),
      tools: item.repository !== null && item.number !== null && whyLink(numbered(item)),
      body: [
        card(
          'Pull request',
          facts({
            State: stateOf(item),
            Author: prose(item.author),
            Branch:
              item.headRef && prose(`${item.headRef} into ${item.baseRef ?? 'an unknown one'}`),
            Head: prose(item.headSha?.slice(0, 12) ?? null),
            Labels: prose(item.labels.join(', ')),
            ...Object.fromEntries(details.flatMap(({ facts = {} }) => Object.entries(facts))),
          }),
        ),
        card(
          'Timeline',
          entries.length === MAX_ENTRIES &&
            html`<p class="notice warn">These are only the last ${MAX_ENTRIES} entries.</p>`,
          entries.length > 0
            ? timeline(entries)
            : html`<p class="muted">
                Its checks, reviews, bots, deliveries and forwards will be listed here.
              </p>`,
        ),
      ],
    };
  });
}

const found = (item: PullRequestItem) => [
  link(path('pull-requests', item.id), titleOf(item)),
  ' ',
  badge(item.state),
  aside(numbered(item)),
];

export const searchPullRequests = [
  searchSection('Pull requests', 'pull-requests', pullRequestList.page, found),
  searchSection(
    'Pull requests from a branch',
    'pull-requests',
    pullRequestList.page,
    found,
    'branch',
  ),
];
