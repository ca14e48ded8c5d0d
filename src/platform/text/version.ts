/** By major and minor number. Undefined if `version` starts with no number, as a hosted service's may. */
export function isOlder(version: string, than: string): boolean | undefined {
  const [theirs, ours] = [version, than].map((text) => /^v?(\d+)(?:\.(\d+))?/.exec(text));
  if (!theirs || !ours) return undefined;
  const difference = (part: number) => Number(theirs[part] ?? 0) - Number(ours[part] ?? 0);
  return (difference(1) || difference(2)) < 0;
}
