import type { Reply } from './route.js';

function positive(url: URL, name: string, fallback: number): number {
  const value = Math.floor(Number(url.searchParams.get(name)));
  return value >= 1 ? value : fallback;
}

export const pageSize = (url: URL) => Math.min(positive(url, 'per_page', 30), 100);

export function link(url: URL, relation: string, parameter: string, value: string): string {
  const target = new URL(url);
  target.searchParams.set(parameter, value);
  return `<${target.href}>; rel="${relation}"`;
}

/** Answers with the page that the URL asks for. Only that page's items are turned into a body. */
export function numberedPage<Item>(
  url: URL,
  items: Item[],
  bodyOf: (page: Item[]) => unknown,
): Reply {
  const size = pageSize(url);
  const page = positive(url, 'page', 1);
  const last = Math.ceil(items.length / size);
  const links = Object.entries({
    ...(page > 1 && { prev: page - 1, first: 1 }),
    ...(page < last && { next: page + 1, last }),
  }).map(([relation, number]) => link(url, relation, 'page', String(number)));
  return {
    status: 200,
    body: bodyOf(items.slice((page - 1) * size, page * size)),
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}
