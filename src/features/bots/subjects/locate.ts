import type { SubjectKindName } from '../../../contracts/subjects.js';
import { findRepositoryIds } from '../../../core/state/tables/filters.js';
import { parseReference } from '../../../core/why/reference.js';
import { UsageError } from '../../../platform/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { KINDS } from './kinds.js';
import type { SubjectKey } from './subject.js';

/** The subject that a person means by `acme/api#3`, a URL, or another form that `why` takes. */
export async function locateSubject(sql: Sql, typed: string): Promise<SubjectKey> {
  const reference = parseReference(typed);
  if (reference.kind === 'run') return { kind: 'workflow_run', id: reference.id };
  if (reference.kind === 'job' || reference.kind === 'delivery')
    throw new UsageError(
      `${JSON.stringify(typed.slice(0, 200))} is no subject of a bot's. Give one such as acme/api#3, acme/api or the URL of a run.`,
    );
  const ids = await findRepositoryIds(sql, reference.repository);
  const where = (kind: SubjectKindName, condition: string) =>
    `SELECT '${kind}' AS kind, id FROM ${KINDS[kind].table} s WHERE repository_id = ANY($1) AND ${condition}`;
  const [query, value] =
    reference.kind === 'numbered'
      ? [
          `${where('pull_request', 'number = $2')} UNION ALL ${where('issue', 'number = $2')}`,
          reference.number,
        ]
      : reference.kind === 'merge_group'
        ? [where('merge_group', 'starts_with(head_sha, $2)'), reference.sha]
        : [where('repository', 'id = $2'), ids[0]];
  const [subject] = await sql.query<SubjectKey>(query, [ids, value]);
  if (subject) return subject;
  throw new Problem(
    404,
    `Hookwarden knows no ${typed.trim()}. Check the name, or ask \`hookwarden why\` about it.`,
  );
}
