/** Octokit types ids as numbers, but only puts them in a path. A number would round above 2^53. */
export function idParameter(id: string): number {
  return id as unknown as number;
}

export function repositoryParameters(fullName: string): { owner: string; repo: string } {
  const [owner = '', repo = ''] = fullName.split('/');
  return { owner, repo };
}

/** Names an installation's rate limit. */
export const installationName = (id: string) => `installation ${id}`;
