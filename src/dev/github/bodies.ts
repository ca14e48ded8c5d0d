import type {
  CheckRun,
  Comment,
  Issue,
  Job,
  PullRequest,
  Repository,
  Review,
  Run,
  Schemas,
  User,
} from './state.js';

/** A body as the API types it, less the fields that nothing here reads. */
export type Body<Full> = Full extends object ? { [Key in keyof Full]?: Body<Full[Key]> } : Full;

const home = ({ fullName }: Repository) => `https://github.com/${fullName}`;

export const ownerOf = ({ fullName }: Repository) => fullName.slice(0, fullName.indexOf('/'));

export function repositoryBody(repository: Repository) {
  return {
    id: repository.id,
    name: repository.fullName.slice(repository.fullName.indexOf('/') + 1),
    full_name: repository.fullName,
    owner: { id: repository.ownerId, login: ownerOf(repository), type: 'Organization' },
    private: repository.private,
    html_url: home(repository),
    default_branch: repository.defaultBranch,
    archived: repository.archived,
    updated_at: repository.updatedAt,
    pushed_at: repository.updatedAt,
  } satisfies Body<Schemas['full-repository']>;
}

export function runBody({ repository, head_repository, ...run }: Run) {
  return {
    ...run,
    display_title: run.name,
    path: `.github/workflows/${run.workflow_id}.yml`,
    html_url: `${home(repository)}/actions/runs/${String(run.id)}`,
    actor: { login: 'mona' },
    pull_requests: [],
    repository: repositoryBody(repository),
    head_repository: repositoryBody(head_repository ?? repository),
  } satisfies Body<Schemas['workflow-run']>;
}

export function jobBody({ run, ...job }: Job) {
  return {
    ...job,
    run_id: run.id,
    workflow_name: run.name,
    head_branch: run.head_branch,
    head_sha: run.head_sha,
    html_url: `${home(run.repository)}/actions/runs/${String(run.id)}/job/${String(job.id)}`,
    check_run_url: `https://api.github.com/repos/${run.repository.fullName}/check-runs/${String(job.id)}`,
    steps: [],
  } satisfies Body<Schemas['job']>;
}

function sharedFields(item: Issue) {
  const { id, number, title, body, state, created_at, updated_at, closed_at } = item;
  const people = {
    user: { login: item.author },
    labels: item.labels.map((name) => ({ name })),
    assignees: item.assignees.map((login) => ({ login })),
  };
  return { id, number, title, body, state, created_at, updated_at, closed_at, ...people };
}

export function issueBody(issue: Issue | PullRequest): Body<Schemas['issue']> {
  const kind = 'head' in issue ? 'pull' : 'issues';
  const html_url = `${home(issue.repository)}/${kind}/${issue.number}`;
  return {
    ...sharedFields(issue),
    html_url,
    ...('head' in issue && {
      id: issue.issueId,
      pull_request: { html_url, merged_at: issue.merged_at },
    }),
  };
}

/** As a list gives it. Only the full form says `merged`. */
export function listedPullRequestBody(pullRequest: PullRequest) {
  const { repository, draft, merged_at, head, baseRef: ref } = pullRequest;
  return {
    ...sharedFields(pullRequest),
    html_url: `${home(repository)}/pull/${pullRequest.number}`,
    draft,
    merged_at,
    head,
    requested_reviewers: pullRequest.requestedReviewers.map((login) => ({ login })),
    requested_teams: pullRequest.requestedTeams.map((slug) => ({ slug })),
    base: { ref, sha: repository.branches[ref], repo: repositoryBody(repository) },
  } satisfies Body<Schemas['pull-request-simple']>;
}

export function pullRequestBody(pullRequest: PullRequest): Body<Schemas['pull-request']> {
  return {
    ...listedPullRequestBody(pullRequest),
    state: pullRequest.state === 'open' ? 'open' : 'closed',
    merged: pullRequest.merged_at !== null,
    mergeable: pullRequest.mergeable,
    changed_files: pullRequest.files.length,
    commits: pullRequest.commits.length,
  };
}

export function checkRunBody({ suite, ...run }: CheckRun) {
  return {
    ...run,
    check_suite: { id: suite },
  } satisfies Body<Schemas['check-run']>;
}

export const commentBody = (comment: Comment) => ({ ...comment, user: { ...comment.user } });

/** As an event gives it. The API gives `state` in upper case. */
export function reviewBody({ user, ...review }: Review) {
  return { ...review, user: user && { ...user } };
}

/** `permission` knows neither triage nor maintain. */
export function permissionBody(repository: Repository, user: User) {
  const granted = repository.collaborators.get(user) ?? 'none';
  const role_name = granted === 'none' && !repository.private ? 'read' : granted;
  const permission =
    role_name === 'triage' ? 'read' : role_name === 'maintain' ? 'write' : role_name;
  return { permission, role_name, user } satisfies Body<
    Schemas['repository-collaborator-permission']
  >;
}

/** What every webhook about a repository carries beside its action and its subject. */
export function eventEnvelope(repository: Repository) {
  const { installationId } = repository;
  return {
    repository: repositoryBody(repository),
    sender: { login: 'mona' },
    ...(installationId !== null && { installation: { id: installationId } }),
  };
}
