const isLoopback = ({ hostname }: URL) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);

/** Why the GitHub at `apiUrl` should not post to this address. It follows "which". */
export function whyUnfitForHook(url: URL, apiUrl: string): string | undefined {
  if (isLoopback(url)) return isLoopback(new URL(apiUrl)) ? undefined : 'GitHub cannot reach';
  return url.protocol === 'https:' ? undefined : 'is not https, so payloads travel in the clear';
}
