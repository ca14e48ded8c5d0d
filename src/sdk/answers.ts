import { z } from 'zod';
import type { Page } from '../platform/paging.js';

export function one<Item>(item: z.ZodType<Item>): (text: string) => Item {
  return (text) => revive(item, JSON.parse(text)) as Item;
}

export function page<Item>(item: z.ZodType<Item>): (text: string) => Page<Item> {
  return one(z.object({ items: z.array(item), nextCursor: z.string().nullable() }));
}

/** Makes a Date wherever the schema has one. It checks no values, which a newer server may add to. */
export function revive(schema: unknown, value: unknown): unknown {
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) {
    return value == null ? value : revive(schema.unwrap(), value);
  }
  if (schema instanceof z.ZodDate) return new Date(value as string);
  if (schema instanceof z.ZodArray) {
    return (value as unknown[]).map((element) => revive(schema.element, element));
  }
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const key = schema.def.discriminator;
    const isIt = ({ shape }: z.ZodObject) =>
      z.safeParse(shape[key] as z.ZodType, (value as Record<string, unknown>)[key]).success;
    return revive((schema.options as z.ZodObject[]).find(isIt), value);
  }
  if (!(schema instanceof z.ZodObject)) return value;
  // In the schema's order, as the server sends them, so that a call's record gives the same JSON.
  const given = (value ?? {}) as Record<string, unknown>;
  const fields: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(schema.shape)) {
    fields[name] = revive(field, given[name]);
  }
  for (const name of Object.keys(given)) if (!(name in fields)) fields[name] = given[name];
  return fields;
}
