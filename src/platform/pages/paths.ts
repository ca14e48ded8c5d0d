export const ROOT = '/dashboard';

/** The address of a page. Each part is one segment, whatever it holds. */
export function path(...parts: string[]): string {
  return [ROOT, ...parts.map(encodeURIComponent)].join('/');
}

/** The address with these parameters set, or removed where the value is missing. */
export function withQuery(
  address: string,
  changes: Record<string, string | null | undefined>,
): string {
  const { pathname, searchParams } = parse(address);
  for (const [name, value] of Object.entries(changes)) {
    if (typeof value === 'string') searchParams.set(name, value);
    else searchParams.delete(name);
  }
  return searchParams.size > 0 ? `${pathname}?${searchParams.toString()}` : pathname;
}

export const queryOf = (address: string) => parse(address).searchParams;

export const isPage = (pathname: string) => pathname === ROOT || pathname.startsWith(`${ROOT}/`);

/** Where a form may lead: to one of our pages, and otherwise to the overview. */
export function ownPage(address: unknown): string {
  if (typeof address !== 'string' || !address.startsWith(ROOT)) return ROOT;
  const { pathname, search } = parse(address);
  return isPage(pathname) ? pathname + search : ROOT;
}

const parse = (address: string) => new URL(address, 'http://hookwarden.invalid');
