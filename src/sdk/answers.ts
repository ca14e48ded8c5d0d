import { z } from 'zod';
import type { Page } from '../platform/paging.js';

export function one<Item>(item: z.ZodType<Item>): (text: string) => Item {
  return (text) => revive(item, JSON.parse(text)) as Item;
}

export function page<Item>(item: z.ZodType<Item>): (text: string) => Page<Item> {
  return one(z.object({ items: z.array(item), nextCursor: z.string().nullable() }));
}

type Reviver = (value: unknown) => unknown;

const revivers = new WeakMap<object, Reviver>();
const asItIs: Reviver = (value) => value;

/** Makes a Date wherever the schema has one. It checks no values, which a newer server may add to. */
export const revive = (schema: unknown, value: unknown) => reviverOf(schema)(value);

/** Made once for each schema, since asking zod what a schema is costs more than the work. */
function reviverOf(schema: unknown): Reviver {
  if (typeof schema !== 'object' || schema === null) return asItIs;
  const reviver = revivers.get(schema) ?? createReviver(schema);
  revivers.set(schema, reviver);
  return reviver;
}

function createReviver(schema: object): Reviver {
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) {
    const inner = reviverOf(schema.unwrap());
    return (value) => (value == null ? value : inner(value));
  }
  if (schema instanceof z.ZodDate) return (value) => new Date(value as string);
  if (schema instanceof z.ZodArray) {
    const inner = reviverOf(schema.element);
    return (value) => (value as unknown[]).map(inner);
  }
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const key = schema.def.discriminator;
    const options = schema.options as z.ZodObject[];
    return (value) => {
      const tag = (value as Record<string, unknown>)[key];
      return revive(
        options.find(({ shape }) => z.safeParse(shape[key] as z.ZodType, tag).success),
        value,
      );
    };
  }
  if (!(schema instanceof z.ZodObject)) return asItIs;
  const parts = Object.entries(schema.shape).map(
    ([name, field]) => [name, reviverOf(field)] as const,
  );
  // In the schema's order, as the server sends them, so that a call's record gives the same JSON.
  return (value) => {
    const given = (value ?? {}) as Record<string, unknown>;
    const fields: Record<string, unknown> = {};
    for (const [name, inner] of parts) fields[name] = inner(given[name]);
    for (const name of Object.keys(given)) if (!(name in fields)) fields[name] = given[name];
    return fields;
  };
}
