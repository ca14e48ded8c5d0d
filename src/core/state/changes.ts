/** A pull request's row that is new, or whose state, head or base has changed. */
export interface MovedPullRequest {
  id: string;
  hasOpened: boolean;
  hasNewHead: boolean;
  hasNewBase: boolean;
}

export interface Commit {
  repositoryId: string | null;
  headSha: string | null;
}

/** What a transaction has changed in the state tables, beyond what its events say by themselves. */
export interface Changes {
  moved?: MovedPullRequest[];
  /** Open pull requests with a label that was renamed or deleted. */
  relabelled?: string[];
  /** Pull requests whose reviews may count differently now. */
  recounted?: string[];
  /** Commits with a run or job that may say which of two checks with one name replaces the other. */
  rerun?: Commit[];
  /** What GitHub's answer has changed. `askedBy` is the bot that asked, and has seen it. With `isSame`, it has only closed a gap. */
  corrected?: { pullRequestIds: string[]; commit?: Commit; askedBy?: string; isSame?: boolean };
  issueIds?: string[];
  relabelledIssues?: string[];
  /** The issues and runs that GitHub's answer has changed. */
  correctedIssues?: string[];
  correctedRuns?: string[];
}
