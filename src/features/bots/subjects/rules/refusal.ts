export const ACCESS_FIX =
  "Check with `hookwarden doctor` that the credentials may read pull requests, issues, checks, commit statuses and Actions. A token also needs write access to learn a reviewer's permission.";

export const describeRefusal = (reason: string, bot: string) =>
  `${reason}. ${ACCESS_FIX} Then run \`hookwarden bots wake ${bot}\`.`;
