import {
  issueFilter,
  issueItem,
  issueWithBody,
  type IssueFilter,
  type IssueItem,
  type IssueWithBody,
} from '../../../contracts/issues.js';
import {
  BY_AUTHOR,
  BY_LABEL,
  commonConditions,
  searchIn,
} from '../../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import type { PageRequest } from '../../../platform/paging.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList, itemColumns } from '../../../platform/postgres/list.js';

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
const ITEM_WITH_BODY = itemColumns(issueWithBody, COMPUTED);
const LAST_CHANGE = `coalesce(github_updated_at, 'epoch')`;

export const issueList = defineList({
  item: issueItem,
  computed: COMPUTED,
  from: EXPLAINED_ISSUES,
  search: searchIn('title', 'number = ?'),
  filters: issueFilter,
  conditions: {
    ...commonConditions(LAST_CHANGE),
    number: 'number = ?',
    state: 'state = ?',
    author: BY_AUTHOR,
    label: BY_LABEL,
    kind: 'kind = ?',
    priority: 'priority = ?',
    removed: (removed = false) => [['(removed IS NOT NULL) = ?', removed]],
  },
  orderBy: [LAST_CHANGE, 'id'],
  direction: 'DESC',
});

export async function listIssues(sql: Sql, query: IssueFilter & PageRequest) {
  const page = await issueList.page(sql, query);
  return { ...page, items: page.items.map(withDate) };
}

export async function findIssue(sql: Sql, id: string) {
  const query = `SELECT ${ITEM_WITH_BODY} FROM ${EXPLAINED_ISSUES} WHERE id = $1`;
  return (await sql.query<IssueWithBody>(query, [id])).map(withDate)[0];
}

/** A time inside JSON comes from the driver as text. */
function withDate<Item extends IssueItem>(item: Item): Item {
  const { classification } = item;
  if (classification) classification.explainedAt = new Date(classification.explainedAt);
  return item;
}
