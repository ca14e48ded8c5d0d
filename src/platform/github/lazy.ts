import type { GitHub, openGitHub } from './client.js';

export type LazyGitHub = () => Promise<GitHub | null>;

/** For a server, which must listen before Octokit has loaded, and which a bad key must not keep down. */
export function openGitHubLazily(...args: Parameters<typeof openGitHub>): LazyGitHub {
  let opening: Promise<GitHub | null> | undefined;
  return () => (opening ??= import('./client.js').then((module) => module.openGitHub(...args)));
}
