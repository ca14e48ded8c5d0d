import { z } from 'zod';

const fitsBigint = (text: string) => /^\d{1,19}$/.test(text) && BigInt(text) < 2n ** 63n;

/** A GitHub id in a path, a query or a body. */
export const githubId = z.string().refine(fitsBigint, 'must be a GitHub id: digits');

const TIME_RULE = 'must be an ISO 8601 time, such as 2026-01-31T12:00:00Z';

export const timeParameter = z.union(
  [
    z.iso.datetime({ offset: true, error: TIME_RULE }),
    z.iso.date().transform((date) => `${date}T00:00:00Z`),
    // As the dashboard prints it, or the start of that.
    z
      .string()
      .regex(/^\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d(\.\d+)?)?( UTC)?$/)
      .transform((text) => `${text.replace(' UTC', '').replace(' ', 'T').padEnd(19, ':00')}Z`)
      .pipe(z.iso.datetime(TIME_RULE)),
  ],
  TIME_RULE,
);

/** A list's query string. An unknown parameter is refused, since a mistyped filter would list all. */
export function listQuery<Filters extends z.ZodRawShape>(filters: Filters) {
  return z.strictObject({
    ...filters,
    limit: z.coerce.number().int().min(1).max(1000).default(50),
    cursor: z.string().optional().describe('`nextCursor` of the page before'),
  });
}

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** The options of a list's route. */
export function listRoute<Filters extends z.ZodRawShape, Item extends z.ZodType>(
  { filters, item }: { filters: { shape: Filters }; item: Item },
  summary: string,
) {
  const querystring = listQuery(filters.shape);
  return { schema: { summary, querystring, response: { 200: pageOf(item) } } };
}
