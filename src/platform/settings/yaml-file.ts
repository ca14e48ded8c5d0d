import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document } from 'yaml';
import { z } from 'zod';
import { describeError, UsageError } from '../errors.js';
import { suggest } from '../text/suggest.js';

type Path = readonly PropertyKey[];

/** Parses and checks a YAML file. Every problem is reported, each with its line and a way out. */
export function parseYamlFile<Schema extends z.ZodType>(
  text: string,
  file: string,
  schema: Schema,
): z.output<Schema> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: 'silent',
  });
  const at = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;

  const [syntax] = document.errors;
  if (syntax) {
    const line = text.split('\n')[lineCounter.linePos(syntax.pos[0]).line - 1] ?? '';
    const hint =
      pastingHint(line) ??
      SYNTAX_HINTS[syntax.code] ??
      `${syntax.message}. Check the indentation and quotes.`;
    throw new UsageError(`${at(syntax.pos[0])}: ${hint}`);
  }

  let data: unknown;
  try {
    // A key with nothing after it, as when its lines are commented out, counts as left out.
    data = document.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {};
  } catch (error) {
    throw new UsageError(`${at(0)}: ${describeError(error)}. Put quotes around text with * or &.`);
  }

  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const problems = result.error.issues
    .flatMap((issue) => explain(issue, schema))
    .map(({ path, message }) => ({ offset: offsetOf(document, path), message }))
    .sort((a, b) => a.offset - b.offset);
  throw new UsageError(
    problems.map(({ offset, message }) => `${at(offset)}: ${message}`).join('\n'),
  );
}

const SYNTAX_HINTS: Partial<Record<string, string>> = {
  TAB_AS_INDENT: 'YAML allows no tabs in indentation. Use spaces.',
  DUPLICATE_KEY: 'this key is set twice. Keep one.',
  MULTIPLE_DOCS: 'the file holds several documents. Remove the --- line.',
};

/** What comes along when settings are copied from a web page. */
function pastingHint(line: string): string | undefined {
  if (line.startsWith('```')) return 'this is a Markdown fence. Remove the ``` lines.';
  return line.includes('\u00a0')
    ? 'this line has a no-break space. Type it again with plain spaces.'
    : undefined;
}

function explain(issue: z.core.$ZodIssue, schema: z.ZodType): { path: Path; message: string }[] {
  const name = z.core.toDotPath(issue.path) || 'the file';
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(schema, issue.path);
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      message: `unknown key ${JSON.stringify(key)} in ${name}. ${suggest(key, known)}`,
    }));
  }
  const message =
    issue.code === 'invalid_type' && issue.expected === 'object'
      ? 'must be a group of `key: value` lines'
      : issue.code === 'invalid_value'
        ? `must be one of: ${issue.values.map(String).join(', ')}`
        : issue.message;
  return [{ path: issue.path, message: `${name} ${message}.` }];
}

/** The keys that the schema allows at a path. */
function keysAt(schema: z.ZodType, path: Path): string[] {
  type Node = z.core.JSONSchema.BaseSchema | undefined;
  let node: Node = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  for (const part of path) {
    const named: unknown = node?.properties?.[String(part)] ?? node?.additionalProperties;
    node = (typeof part === 'number' ? node?.items : named) as Node;
  }
  return Object.keys(node?.properties ?? {});
}

/** Where the key at a path starts, or its nearest parent that the file has. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(part))
      : undefined;
    const item = isSeq(node) ? node.items[Number(part)] : undefined;
    const start = pair?.key ?? item;
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}
