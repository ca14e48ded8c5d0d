/** Octokit types ids as numbers, but only puts them in a path. A number would round above 2^53. */
export function idParameter(id: string): number {
  return id as unknown as number;
}

export function repositoryParameters(fullName: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = fullName.split('/');
  return { owner, repo };
}

/** Without it, GitHub answers in whichever version is its default by then. */
export const API_VERSION = '2022-11-28';
