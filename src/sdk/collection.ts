import type { z } from 'zod';
import type { Page, PageRequest } from '../platform/paging.js';
import { one, page } from './answers.js';
import type { Request } from './request.js';

/** A list's filters, with `limit` and `cursor`. `since` and `until` take a Date too. */
export type ListOptions<Filter> = Partial<PageRequest> & {
  [Name in keyof Filter]?: Name extends 'since' | 'until' ? string | Date : Filter[Name];
};

/** The two calls that most resources have. */
export function collection<Filter, Item, Detail = Item>(
  request: Request,
  name: string,
  schemas: { item: z.ZodType<Item>; detail: z.ZodType<Detail> },
) {
  return {
    /** One page, newest first. `paginate` goes through them all. */
    list: (options?: ListOptions<Filter>) =>
      request({ path: [name], query: options, read: page(schemas.item) }),
    /** Throws an `ApiError` with the status 404 if nothing has this id. */
    get: (id: string) => request({ path: [name, id], read: one(schemas.detail) }),
  };
}

/** Every item of a list, a page at a time: `paginate(hookwarden.jobs.list, { status: 'queued' })`. */
export async function* paginate<Options extends Partial<PageRequest>, Item>(
  list: (options?: Options) => Promise<Page<Item>>,
  options?: NoInfer<Options>,
): AsyncGenerator<Item, void> {
  let { cursor } = options ?? {};
  do {
    const { items, nextCursor } = await list({ ...options, cursor } as Options);
    yield* items;
    cursor = nextCursor ?? undefined;
  } while (cursor !== undefined);
}
