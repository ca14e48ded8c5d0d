// Keeps the check `WIP` unfinished while the title says so. Require it in the branch's rules.
//
//   hookwarden bots add work-in-progress --permission checks:write
import { connect, isMain } from 'hookwarden';

export default function workInProgress({ pullRequest }) {
  const isUnfinished = /\b(wip|work in progress|do not merge)\b/i.test(pullRequest.title);
  const WIP = isUnfinished
    ? { title: 'The title says that it is not ready' }
    : { conclusion: 'success', title: 'Ready' };
  return { want: { checks: { WIP } } };
}

if (isMain(import.meta))
  await (
    await connect()
  ).bots.run('work-in-progress', { wakeOn: ['pull_request'] }, workInProgress);
