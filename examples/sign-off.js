// Fails the check `sign-off` unless each commit has a Signed-off-by line with its author's address.
//
//   hookwarden bots add sign-off --permission checks:write
import { connect, isMain } from 'hookwarden';

function isSigned({ message, author, parents }) {
  const signers = [...message.matchAll(/^Signed-off-by: .*<(.+)>\s*$/gim)];
  const isAuthors = ([, email]) => email.toLowerCase() === author.email?.toLowerCase();
  return parents.length > 1 || signers.some(isAuthors);
}

export default async function signOff({ commits }) {
  const unsigned = (await commits()).filter((commit) => !isSigned(commit)).map(({ sha }) => sha);
  const summary = `Run \`git rebase --signoff\` to sign off ${unsigned.join(', ')}.`;
  const check = unsigned.length
    ? { conclusion: 'action_required', title: 'Not every commit is signed off', summary }
    : { conclusion: 'success', title: 'Every commit is signed off' };
  return { want: { checks: { 'sign-off': check } } };
}

if (isMain(import.meta))
  await (await connect()).bots.run('sign-off', { wakeOn: ['pull_request'] }, signOff);
