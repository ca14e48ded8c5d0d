const PER_PAGE = 100;

export async function allPages<Item>(
  read: (page: { page: number; per_page: number }) => Promise<Item[]>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; items.length === (page - 1) * PER_PAGE; page++)
    items.push(...(await read({ page, per_page: PER_PAGE })));
  return items;
}
