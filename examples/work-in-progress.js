// Keeps the check `WIP` unfinished while the title says so. Require it in the branch's rules.
//
//   hookwarden bots add work-in-progress --permission checks:write
import { connect, isMain } from 'hookwarden';

export default function workInProgress({ kind, pullRequest }) {
  // A merge queue waits for the check on its own commit. What has entered it was ready.
  const title = kind === 'pull_request' ? pullRequest.title : '';
  const isUnfinished = /\b(wip|work in progress|do not merge)\b/i.test(title);
  const WIP = isUnfinished
    ? { title: 'The title says that it is not ready' }
    : { conclusion: 'success', title: 'Ready' };
  return { want: { checks: { WIP } } };
}

const options = { on: ['pull_request', 'merge_group'], wakeOn: ['pull_request'] };
if (isMain(import.meta))
  await (await connect()).bots.run('work-in-progress', options, workInProgress);
