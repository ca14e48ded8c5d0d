import { defineApplyHook } from '../../core/apply/hook.js';
import { enqueueIssueEvents } from './store/outbox.js';

export default defineApplyHook(import.meta.url, (repositories: string[]) => ({
  afterWrite: (sql, { changes: { issueIds = [] } }) =>
    enqueueIssueEvents(sql, issueIds, repositories),
}));
