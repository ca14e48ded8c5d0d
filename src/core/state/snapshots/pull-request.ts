import {
  integer,
  labels,
  list,
  login,
  logins,
  object,
  requiredId,
  text,
  time,
  type Fields,
} from './fields.js';
import { labelIds } from './rename.js';
import { extended, versioned } from './version.js';

export type PullRequestSnapshot = ReturnType<typeof pullRequestSnapshot>;

export interface PullRequestEvent {
  snapshot: PullRequestSnapshot;
  sender: string | null;
  /** When its `opened` event was received. */
  openedAt?: Date | undefined;
  baseChangedAt?: string | null;
}

/** What a batch of events asks of one pull request's row. */
export interface PullRequestChange {
  snapshot: PullRequestSnapshot;
  /** The processing state that the events leave if there was no row before. */
  stateIfNew: 'NEW' | 'UPDATED';
  /** The last event that resets the retry count, unless the stored row is newer still. */
  resetBy: PullRequestSnapshot | undefined;
}

const ACTION_RANKS = new Map([
  ['opened', 0],
  // Of all that can happen in one second, a new head is the worst to miss.
  ['synchronize', 2],
]);

export function pullRequestSnapshot(
  pullRequest: Fields,
  repositoryId: string | null,
  action: string | null = null,
) {
  const head = object(pullRequest.head);
  const mergedAt = time(pullRequest.merged_at);
  const columns = {
    id: requiredId(pullRequest, 'pull_request'),
    repository_id: repositoryId,
    url: text(pullRequest.html_url),
    number: integer(pullRequest.number),
    title: text(pullRequest.title),
    state: text(pullRequest.state) ?? (action === 'closed' ? 'closed' : 'open'),
    merged: pullRequest.merged === true || mergedAt !== null,
    draft: pullRequest.draft === true,
    author: login(pullRequest.user),
    labels: labels(pullRequest.labels),
    head_ref: text(head.ref),
    head_sha: text(head.sha),
    base_ref: text(object(pullRequest.base).ref),
    github_created_at: time(pullRequest.created_at),
    github_updated_at: time(pullRequest.updated_at),
    closed_at: time(pullRequest.closed_at),
    merged_at: mergedAt,
  };
  const snapshot = versioned(columns, [
    columns.github_updated_at,
    columns.merged,
    columns.state === 'closed',
    ACTION_RANKS.get(action ?? '') ?? 1,
    // Labels that are added together come as one event each, all in one second.
    columns.labels.length,
  ]);
  const reviewers = logins(pullRequest.requested_reviewers);
  const details = {
    body: text(pullRequest.body),
    base_sha: text(object(pullRequest.base).sha),
    requested_reviewers: reviewers,
    requested_teams: list(pullRequest.requested_teams).flatMap(
      (team) => text(object(team).slug) ?? [],
    ),
    assignees: logins(pullRequest.assignees),
  };
  const others = details.requested_teams.length + details.assignees.length;
  // Reviewers who are requested together come as one event each too. The word sorts after any
  // digest, so it replaces a row that was stored without teams and assignees.
  return Object.assign(extended(snapshot, details, [reviewers.length, 'with-teams', others]), {
    label_ids: labelIds(pullRequest.labels),
  });
}

/** The time of an `edited` event that gave the pull request another base branch. */
export function baseChangedAt(payload: Fields, snapshot: PullRequestSnapshot): string | null {
  const from = text(object(object(object(payload.changes).base).ref).from);
  return from === null || from === snapshot.base_ref ? null : snapshot.github_updated_at;
}

/** The events that lost to another of the same second in their batch. */
export function tiedLosers(events: PullRequestEvent[], changes: PullRequestChange[]) {
  if (events.length === changes.length) return [];
  const winners = new Map(changes.map(({ snapshot }) => [snapshot.id, snapshot]));
  return events.flatMap(({ snapshot }) => {
    const winner = winners.get(snapshot.id);
    const isTied = winner?.github_updated_at === snapshot.github_updated_at;
    return isTied && winner.version !== snapshot.version ? snapshot : [];
  });
}

/** Folds events, given in order of arrival, to what applying them one at a time would do. */
export function pullRequestChanges(
  events: PullRequestEvent[],
  botLogins: string[],
): PullRequestChange[] {
  const bots = new Set(botLogins.map((bot) => bot.toLowerCase()));
  const changes = new Map<string, PullRequestChange>();
  for (const { snapshot, sender } of events) {
    const resetBy = sender !== null && bots.has(sender.toLowerCase()) ? undefined : snapshot;
    const before = changes.get(snapshot.id);
    if (before === undefined) {
      changes.set(snapshot.id, { snapshot, stateIfNew: 'NEW', resetBy });
    } else if ((snapshot.github_updated_at ?? '') >= (before.snapshot.github_updated_at ?? '')) {
      changes.set(snapshot.id, {
        snapshot: snapshot.version > before.snapshot.version ? snapshot : before.snapshot,
        stateIfNew: 'UPDATED',
        resetBy: resetBy ?? before.resetBy,
      });
    }
  }
  return [...changes.values()];
}
