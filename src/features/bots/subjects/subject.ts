import type { SubjectKindName } from '../../../contracts/subjects.js';
import type { Sql } from '../../../platform/postgres/database.js';

/** What reads and writes need to know of a subject. What its kind lacks is null or empty. */
export interface Subject {
  kind: SubjectKindName;
  id: string;
  repositoryId: string;
  repository: string;
  installationId: string | null;
  number: number | null;
  author: string | null;
  state: string | null;
  labels: string[];
  /** Two events disagree about it, so it may be otherwise. */
  isInDoubt: boolean;
  headSha: string | null;
  baseRef: string | null;
  baseSha: string | null;
  /** Logins, and teams as `/slug`. */
  reviewers: string[];
  assignees: string[];
}

export type SubjectKey = Pick<Subject, 'kind' | 'id'>;

const NOTHING = {
  ...{ number: null, author: null, state: null, headSha: null, baseRef: null, baseSha: null },
  ...{ labels: [], reviewers: [], assignees: [], isInDoubt: false },
};

/** Undefined if it or its repository has no row. */
export async function findSubject(
  sql: Sql,
  { table, facts }: { table: string; facts: string },
  { kind, id }: SubjectKey,
): Promise<Subject | undefined> {
  const [row] = await sql.query<Subject>(
    `SELECT r.id AS "repositoryId", r.full_name AS repository, r.installation_id AS "installationId", ${facts}
     FROM ${table} s JOIN github_repositories r ON r.id = s.repository_id WHERE s.id = $1 AND r.full_name IS NOT NULL`,
    [id],
    { prepare: true },
  );
  return row && { ...NOTHING, ...row, kind, id };
}

export const repositoryScope = ({
  repository,
  installationId,
}: Pick<Subject, 'repository' | 'installationId'>) =>
  ({ kind: 'repository', fullName: repository, installationId }) as const;
