import type { SubjectKindName } from '../../../contracts/subjects.js';
import { issueKind } from './issue.js';
import type { SubjectKind } from './kind.js';
import { mergeGroupKind } from './merge-group.js';
import { pullRequestKind } from './pull-request/kind.js';
import { repositoryKind } from './repository.js';
import { workflowRunKind } from './workflow-run.js';

export const KINDS: Record<SubjectKindName, SubjectKind> = {
  pull_request: pullRequestKind,
  issue: issueKind,
  workflow_run: workflowRunKind,
  merge_group: mergeGroupKind,
  repository: repositoryKind,
};

/** By its kind in `why`. */
export const kindExplainedAs = (word: string) =>
  Object.values(KINDS).find(({ name, explainedAs = name }) => explainedAs === word);

/** A query for one subject's `repository_id`, `is_open` and `label`. Each argument is SQL. */
export const subjectOf = (kind: string, id: string) =>
  Object.values(KINDS)
    .map(
      ({ name, table, isOpen, label }) =>
        `SELECT s.repository_id, (${isOpen}) IS TRUE AS is_open, ${label} AS label FROM ${table} s WHERE ${kind} = '${name}' AND s.id = ${id}`,
    )
    .join(' UNION ALL ');

/** For a row of `bot_queue`. */
export const IS_OPEN = `coalesce((SELECT is_open FROM (${subjectOf('bot_queue.kind', 'bot_queue.subject_id')}) subject), false)`;
export const SUBJECT_NAME = `concat((SELECT full_name FROM github_repositories r WHERE r.id = bot_queue.repository_id),
  (SELECT label FROM (${subjectOf('bot_queue.kind', 'bot_queue.subject_id')}) subject))`;
