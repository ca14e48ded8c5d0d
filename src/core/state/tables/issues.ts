import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';
import type { Classification } from '../classification.js';
import { issueItem, issueWithBody, type IssueItem, type IssueWithBody } from '../items.js';
import type { IssueSnapshot } from '../snapshots/issue.js';
import { HAS_LABEL, inRepository, timeRange, type CommonFilter } from './filters.js';
import { itemColumns, UNDER_CURRENT_NAME } from './item-columns.js';
import { upsertNewest } from './upsert-newest.js';

export interface IssueFilter extends CommonFilter {
  number?: number;
  state?: string;
  author?: string;
  label?: string;
  /** Model-labelled, as is `priority`. */
  kind?: Classification['kind'];
  priority?: Classification['priority'];
  /** Lists the deleted and transferred issues in place of the others. */
  removed?: boolean;
}

/** The version of the text of a row in `github_issues`. */
export const TEXT_DIGEST = 'github_issue_text_digest(title, body)';

/** Each issue with the explanation of its present text, or with nulls. */
export const EXPLAINED_ISSUES = `github_issues LEFT JOIN issue_explanations e
  ON e.issue_id = id AND e.text_digest = ${TEXT_DIGEST}`;

const COMPUTED = {
  ...UNDER_CURRENT_NAME,
  classification: `CASE WHEN e.issue_id IS NOT NULL THEN json_build_object(
    'kind', kind, 'priority', priority, 'component', component, 'summary', summary,
    'source', 'model-labelled', 'model', model, 'inputCut', input_cut, 'explainedAt', explained_at
  ) END`,
  explainerJob: `(SELECT CASE WHEN set_aside_at IS NULL THEN 'waiting' ELSE 'set_aside' END
    FROM issue_jobs WHERE issue_id = id)`,
};
const ITEM = itemColumns(issueItem, COMPUTED);
const ITEM_WITH_BODY = itemColumns(issueWithBody, COMPUTED);
const LAST_CHANGE = `coalesce(github_updated_at, 'epoch')`;

/** Returns the ids of the rows that it wrote. */
export function upsertIssues(sql: Sql, snapshots: IssueSnapshot[]): Promise<string[]> {
  return upsertNewest(sql, 'github_issues', snapshots);
}

export async function listIssues(
  sql: Sql,
  filter: IssueFilter & PageRequest,
): Promise<Page<IssueItem>> {
  const page = await selectPage<IssueItem>(
    sql,
    {
      select: ITEM,
      from: EXPLAINED_ISSUES,
      where: [
        ...(await inRepository(sql, filter)),
        ...timeRange(LAST_CHANGE, filter),
        ['number = ?', filter.number],
        ['state = ?', filter.state],
        ['lower(author) = lower(?)', filter.author],
        [HAS_LABEL, filter.label],
        ['kind = ?', filter.kind],
        ['priority = ?', filter.priority],
        ['(removed IS NOT NULL) = ?', filter.removed ?? false],
      ],
      orderBy: [LAST_CHANGE, 'id'],
      direction: 'DESC',
    },
    filter,
  );
  return { ...page, items: page.items.map(withDate) };
}

export async function findIssue(sql: Sql, id: string): Promise<IssueWithBody | undefined> {
  const query = `SELECT ${ITEM_WITH_BODY} FROM ${EXPLAINED_ISSUES} WHERE id = $1`;
  return (await sql.query<IssueWithBody>(query, [id])).map(withDate)[0];
}

/** A time inside JSON comes from the driver as text. */
function withDate<Item extends IssueItem>(item: Item): Item {
  const { classification } = item;
  if (classification) classification.explainedAt = new Date(classification.explainedAt);
  return item;
}
