// Labels a pull request and tells its author while it has conflicts.
//
//   hookwarden bots add needs-rebase --permission pull_requests:write
import { connect, isMain } from 'hookwarden';

export default async function needsRebase({ pullRequest, mergeability }) {
  if (pullRequest.state !== 'open') return;
  const { hasConflicts } = await mergeability();
  // It is called again once GitHub knows.
  if (hasConflicts === null) return { note: 'waiting for GitHub' };
  const rebase = hasConflicts ? `@${pullRequest.author}, this has conflicts. Please rebase.` : null;
  return { want: { labels: hasConflicts ? ['needs-rebase'] : [], comments: { rebase } } };
}

if (isMain(import.meta))
  await (
    await connect()
  ).bots.run('needs-rebase', { wakeOn: ['pull_request', 'base'] }, needsRebase);
