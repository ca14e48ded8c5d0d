import { createHash } from 'node:crypto';
import type { components } from '@octokit/openapi-types';

export type Schemas = components['schemas'];
export type Id = number | bigint;

/** What a builder takes: any of the fields, with the id in whichever form is at hand. */
export type Given<Subject> = Partial<Omit<Subject, 'id'>> & { id?: Id | string };

type Timed = 'id' | 'created_at' | 'updated_at';
export type Run = Pick<Schemas['workflow-run'], Timed | 'status' | 'conclusion' | 'event'> &
  Pick<Schemas['workflow-run'], 'workflow_id' | 'run_number' | 'head_branch' | 'head_sha'> & {
    name: string;
    run_attempt: number;
    run_started_at: string;
    check_suite_id: number;
    repository: Repository;
    /** Set for a run of a pull request from a fork. */
    head_repository?: Repository;
  };
export type Job = Pick<Schemas['job'], 'id' | 'name' | 'status' | 'conclusion' | 'labels'> &
  Pick<Schemas['job'], 'created_at' | 'started_at' | 'completed_at' | 'runner_name'> & {
    run_attempt: number;
    run: Run;
  };
export type Issue = Pick<Schemas['issue'], Timed | 'number' | 'title' | 'state' | 'closed_at'> & {
  body: string | null;
  author: string;
  labels: string[];
  assignees: string[];
  comments: Comment[];
  repository: Repository;
};
export type Comment = Record<
  'body' | 'created_at' | 'updated_at' | 'author_association',
  string
> & { id: Id; user: User };
export interface RequiredCheck {
  context: string;
  app_id?: number;
}
/** A branch's protection, or a ruleset. */
export interface BranchRules {
  checks?: RequiredCheck[];
  approvals?: number;
  strict?: boolean;
  /** Only in a ruleset. */
  mergeQueue?: boolean;
}
export type PullRequest = Issue & {
  /** The id that it has in a list of issues. */
  issueId: Id;
  draft: boolean;
  merged_at: string | null;
  head: { ref: string; sha: string };
  reviews: Review[];
  requestedReviewers: string[];
  requestedTeams: string[];
  files: (Partial<Schemas['diff-entry']> & { filename: string })[];
  commits: { message: string; email?: string; parents?: number }[];
  /** Null while GitHub works it out. */
  mergeable: boolean | null;
  behindBy: number;
  baseRef: string;
  /** What its list of issue events has. */
  events: { event: string; created_at: string }[];
};
export type CheckRun = Pick<
  Schemas['check-run'],
  'id' | 'name' | 'head_sha' | 'status' | 'conclusion' | 'started_at' | 'completed_at'
> & {
  suite: number;
  app: { id: number; slug: string };
  external_id?: string;
  output?: { title: string; summary: string };
};
export type Status = Pick<Schemas['status'], 'state' | 'context' | 'created_at' | 'updated_at'> & {
  id: Id;
  sha: string;
};
export interface User {
  id: number;
  login: string;
  type: 'User' | 'Bot';
}
export type Review = Record<
  'state' | 'commit_id' | 'submitted_at' | 'author_association',
  string
> & {
  id: Id;
  /** Null once the account is deleted. */
  user: User | null;
};
export type Role = 'none' | 'read' | 'triage' | 'write' | 'maintain' | 'admin';

export interface Repository {
  id: Id;
  fullName: string;
  ownerId: number;
  private: boolean;
  archived: boolean;
  /** Anyone else may read a public repository. */
  collaborators: Map<User, Role>;
  defaultBranch: string;
  /** The head commit of each branch. */
  branches: Record<string, string>;
  /** The text of each file on the default branch, by its path. */
  contents: Record<string, string | Buffer>;
  /** By branch. */
  protection: Record<string, BranchRules | undefined>;
  rulesets: Record<string, BranchRules | undefined>;
  /** Null if the App is not installed on it. */
  installationId: Id | null;
  /** False answers 404 to everyone. */
  accessible: boolean;
  updatedAt: string;
  /** By id. Delete one to have it answer 404. */
  runs: Map<string, Run>;
  jobs: Map<string, Job>;
  /** By number. */
  issues: Map<number, Issue>;
  pullRequests: Map<number, PullRequest>;
  checkRuns: CheckRun[];
  statuses: Status[];
}

/** GitHub's times are whole seconds. */
export const timestamp = (ms = Date.now()) => new Date(ms).toISOString().replace(/\.\d+/, '');

export const commitSha = (seed: string) => createHash('sha1').update(seed).digest('hex');

export function toId(id: Id | string): Id {
  return Number.isSafeInteger(Number(id)) ? Number(id) : BigInt(id);
}

export function createState() {
  const repositories = new Map<string, Repository>();
  // Holds former names too, in lower case.
  const names = new Map<string, Repository>();
  let lastId = 1_000_000;
  const users = new Set<User>();
  const idOr = (id?: Id | string) => toId(id ?? ++lastId);

  const findUser = (login: string) =>
    [...users].find((it) => it.login.toLowerCase() === login.toLowerCase());

  /** Whoever has this login, or else a new account. Change its `login` to rename it. */
  function user(login: string): User {
    const found = findUser(login) ?? {
      id: ++lastId,
      login,
      type: login.endsWith('[bot]') ? 'Bot' : 'User',
    };
    users.add(found);
    return found;
  }
  const ownerIdOf = (fullName: string) => user(fullName.split('/')[0] ?? '').id;

  function issueFields(repository: Repository, given: Given<Issue>) {
    const number = given.number ?? repository.issues.size + repository.pullRequests.size + 1;
    const created_at = given.updated_at ?? timestamp();
    const words = {
      title: `Number ${number}`,
      body: null,
      author: 'mona',
      labels: [],
      assignees: [],
      comments: [],
    };
    const times = { created_at, updated_at: given.created_at ?? created_at, closed_at: null };
    return { number, state: 'open', ...words, ...times, repository };
  }

  return {
    repositories,
    users,
    user,
    findUser,
    /** Each team's members, by `org/slug`. */
    teams: new Map<string, string[]>(),
    meta: {
      hooks: ['192.30.252.0/22', '185.199.108.0/22', '140.82.112.0/20', '2a0a:a440::/29'],
    } as Partial<Schemas['api-overview']>,

    /** What the App asks for. A route enforces only what a token was narrowed to. */
    app: {
      permissions: {
        metadata: 'read',
        pull_requests: 'read',
        actions: 'read',
        issues: 'read',
      } as Record<string, string>,
      events: ['issues', 'pull_request', 'repository', 'workflow_job', 'workflow_run'],
    },
    /** By installation id: where it differs from one that is active and has accepted all that. */
    installationChanges: new Map<
      string,
      { permissions?: Record<string, string>; suspended_at?: string }
    >(),

    /** The repositories that the App is installed on. */
    installed: () => [...repositories.values()].filter((it) => it.installationId !== null),

    findRepository: (fullName: string) => names.get(fullName.toLowerCase()),

    addRepository(fullName: string, given: Given<Repository> = {}): Repository {
      const defaultBranch = given.defaultBranch ?? 'main';
      const repository: Repository = {
        fullName,
        ownerId: ownerIdOf(fullName),
        private: false,
        archived: false,
        collaborators: new Map(),
        defaultBranch,
        branches: { [defaultBranch]: commitSha(fullName) },
        contents: { 'README.md': fullName },
        protection: {},
        rulesets: {},
        installationId: 7,
        accessible: true,
        updatedAt: timestamp(),
        runs: new Map(),
        jobs: new Map(),
        issues: new Map(),
        pullRequests: new Map(),
        checkRuns: [],
        statuses: [],
        ...given,
        id: idOr(given.id),
      };
      repositories.set(String(repository.id), repository);
      names.set(fullName.toLowerCase(), repository);
      return repository;
    },

    /** Under another owner, it is a transfer. */
    renameRepository(repository: Repository, fullName: string): void {
      Object.assign(repository, { fullName, ownerId: ownerIdOf(fullName), updatedAt: timestamp() });
      names.set(fullName.toLowerCase(), repository);
    },

    addRun(repository: Repository, given: Given<Run> = {}): Run {
      const branch = given.head_branch ?? repository.defaultBranch;
      const created_at = given.created_at ?? timestamp();
      const run: Run = {
        name: 'CI',
        workflow_id: 1,
        run_number: repository.runs.size + 1,
        run_attempt: 1,
        event: 'push',
        status: given.conclusion ? 'completed' : 'queued',
        conclusion: null,
        head_branch: branch,
        head_sha: repository.branches[branch] ?? commitSha(branch),
        created_at,
        updated_at: created_at,
        run_started_at: created_at,
        check_suite_id: ++lastId,
        repository,
        ...given,
        id: idOr(given.id),
      };
      repository.runs.set(String(run.id), run);
      return run;
    },

    addJob(run: Run, given: Given<Job> = {}): Job {
      const created_at = given.created_at ?? timestamp();
      const job: Job = {
        name: 'build',
        status: given.conclusion ? 'completed' : 'queued',
        conclusion: null,
        labels: ['self-hosted'],
        created_at,
        started_at: created_at,
        completed_at: given.conclusion ? timestamp() : null,
        runner_name: null,
        run_attempt: run.run_attempt,
        run,
        ...given,
        id: idOr(given.id),
      };
      run.repository.jobs.set(String(job.id), job);
      return job;
    },

    addIssue(repository: Repository, given: Given<Issue> = {}): Issue {
      const issue: Issue = { ...issueFields(repository, given), ...given, id: idOr(given.id) };
      repository.issues.set(issue.number, issue);
      return issue;
    },

    addPullRequest(repository: Repository, given: Given<PullRequest> = {}): PullRequest {
      const fields = issueFields(repository, given);
      const ref = `change-${fields.number}`;
      const pullRequest: PullRequest = {
        ...fields,
        issueId: idOr(),
        draft: false,
        merged_at: null,
        head: { ref, sha: commitSha(ref) },
        reviews: [],
        requestedReviewers: [],
        requestedTeams: [],
        files: [{ filename: 'README.md' }],
        commits: [{ message: 'A change' }],
        mergeable: true,
        behindBy: 0,
        baseRef: repository.defaultBranch,
        events: [],
        ...given,
        id: idOr(given.id),
      };
      repository.pullRequests.set(pullRequest.number, pullRequest);
      return pullRequest;
    },

    addCheckRun(
      { repository, head }: Pick<PullRequest, 'repository' | 'head'>,
      given: Given<CheckRun> = {},
    ): CheckRun {
      const run: CheckRun = {
        name: 'test',
        head_sha: head.sha,
        suite: 1,
        app: { id: 15368, slug: 'github-actions' },
        status: given.conclusion ? 'completed' : 'in_progress',
        conclusion: null,
        started_at: timestamp(),
        completed_at: given.conclusion ? timestamp() : null,
        ...given,
        id: idOr(given.id),
      };
      repository.checkRuns.push(run);
      return run;
    },

    addStatus({ repository, head }: PullRequest, given: Given<Status> = {}): Status {
      const times = { created_at: timestamp(), updated_at: timestamp() };
      const status = {
        context: 'ci',
        state: 'success',
        sha: head.sha,
        ...times,
        ...given,
        id: idOr(given.id),
      };
      repository.statuses.push(status);
      return status;
    },

    /** A reviewer who is new to the repository gets `role`. Anyone who can read may approve. */
    addReview(
      { repository, reviews, head }: PullRequest,
      {
        author = 'hubot',
        role = 'write',
        ...given
      }: Given<Review> & { author?: string; role?: Role } = {},
    ): Review {
      const reviewer = user(author);
      if (!repository.collaborators.has(reviewer)) repository.collaborators.set(reviewer, role);
      const review = {
        user: reviewer,
        author_association: role === 'none' ? 'NONE' : 'COLLABORATOR',
        state: 'approved',
        commit_id: head.sha,
        submitted_at: timestamp(),
        ...given,
        id: idOr(given.id),
      };
      reviews.push(review);
      return review;
    },

    /** An author who is new to the repository gets `role`. */
    addComment(
      { repository, comments }: Issue,
      {
        author = 'hubot',
        role = 'write',
        ...given
      }: Given<Comment> & { author?: string; role?: Role } = {},
    ): Comment {
      const writer = user(author);
      if (!repository.collaborators.has(writer)) repository.collaborators.set(writer, role);
      const created_at = given.created_at ?? timestamp();
      const author_association = role === 'none' ? 'NONE' : 'COLLABORATOR';
      const comment = {
        user: writer,
        body: 'Hi',
        author_association,
        created_at,
        updated_at: created_at,
        ...given,
        id: idOr(given.id),
      };
      comments.push(comment);
      return comment;
    },

    /** Returns the `changes` of the `edited` event. */
    changeBase(pullRequest: PullRequest, baseRef: string, at = timestamp()) {
      const changes = { base: { ref: { from: pullRequest.baseRef } } };
      pullRequest.events.push({ event: 'base_ref_changed', created_at: at });
      Object.assign(pullRequest, { baseRef, updated_at: at });
      return changes;
    },

    /** From then on the API gives each approval the new commit, as field reports say that GitHub may. */
    forcePush(pullRequest: PullRequest, sha: string, at = timestamp()): void {
      pullRequest.events.push({ event: 'head_ref_force_pushed', created_at: at });
      Object.assign(pullRequest, { head: { ...pullRequest.head, sha }, updated_at: at });
      for (const review of pullRequest.reviews)
        if (review.state === 'approved') review.commit_id = sha;
    },
  };
}

export type State = ReturnType<typeof createState>;
