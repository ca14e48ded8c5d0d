import {
  issueBody,
  listedPullRequestBody,
  pullRequestBody,
  repositoryBody,
  type Body,
} from '../bodies.js';
import { numberedPage } from '../paging.js';
import { found, ok, refuse, type RepositoryCall, type Routes } from '../route.js';
import type { Issue, Repository, Schemas } from '../state.js';

export const headOf = ({ branches }: Repository, branch: string) =>
  Object.hasOwn(branches, branch) ? branches[branch] : undefined;

function select<Item extends Issue>({ searchParams }: URL, items: Item[]): Item[] {
  const state = searchParams.get('state') ?? 'open';
  const sinceMs = Date.parse(searchParams.get('since') ?? '1970-01-01');
  const key = searchParams.get('sort') === 'updated' ? 'updated_at' : 'created_at';
  const direction = searchParams.get('direction') === 'asc' ? 1 : -1;
  return items
    .filter((item) => ['all', item.state].includes(state) && Date.parse(item.updated_at) >= sinceMs)
    .sort((a, b) => direction * (Date.parse(a[key]) - Date.parse(b[key]) || a.number - b.number));
}

export const repositoryRoutes: Routes<RepositoryCall> = {
  'GET ': ({ repository }) => ok(repositoryBody(repository)),
  'GET /git/ref/heads(?:/|%2F)(.+)': ({ repository, captured: [name = ''] }) =>
    found(headOf(repository, name), (sha): Body<Schemas['git-ref']> => ({
      ref: `refs/heads/${name}`,
      object: { type: 'commit', sha },
    })),
  'GET /commits/(.+)': ({ repository, captured: [ref = ''] }) => {
    const sha =
      headOf(repository, ref.replace(/^(refs\/)?heads\//, '')) ??
      Object.values(repository.branches).find((head) => head === ref);
    if (sha === undefined) return refuse(422, `No commit found for SHA: ${ref}`);
    return ok({ sha } satisfies Body<Schemas['commit']>);
  },
  'GET /issues': ({ url, repository: { issues, pullRequests } }) =>
    numberedPage(url, select(url, [...issues.values(), ...pullRequests.values()]), (page) =>
      page.map(issueBody),
    ),
  'GET /issues/(\\d+)': ({ repository, captured: [number] }) =>
    found(repository.issues.get(Number(number)), issueBody),
  'GET /pulls': ({ url, repository }) =>
    numberedPage(url, select(url, [...repository.pullRequests.values()]), (page) =>
      page.map(listedPullRequestBody),
    ),
  'GET /pulls/(\\d+)': ({ repository, captured: [number] }) =>
    found(repository.pullRequests.get(Number(number)), pullRequestBody),
};
