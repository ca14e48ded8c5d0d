import type { Sql } from '../../../platform/postgres/database.js';
import type { Classification } from '../rules/classification.js';
import { TEXT_DIGEST } from './list.js';

export interface Explanation extends Classification {
  model: string;
  inputCut: boolean;
}

/** False if the issue has another text by now, or this one has been explained meanwhile. */
export async function storeExplanation(
  sql: Sql,
  { issueId, textDigest }: { issueId: string; textDigest: string },
  { kind, priority, component, summary, model, inputCut }: Explanation,
): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO issue_explanations AS stored
       (issue_id, text_digest, kind, priority, component, summary, model, input_cut)
     SELECT id, $2, $3, $4, $5, $6, $7, $8 FROM github_issues WHERE id = $1 AND ${TEXT_DIGEST} = $2
     ON CONFLICT (issue_id) DO UPDATE
     SET (text_digest, kind, priority, component, summary, model, input_cut, explained_at) =
       ($2, $3, $4, $5, $6, $7, $8, now())
     WHERE stored.text_digest <> $2
     RETURNING 1`,
    [issueId, textDigest, kind, priority, component, summary, model, inputCut],
  );
  return rows.length > 0;
}
