import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
} from 'yaml';
import { z } from 'zod';
import { describeError, UsageError } from '../errors.js';
import { suggest } from '../text/suggest.js';

type Path = readonly PropertyKey[];

/** Parses and checks a YAML file. Every problem is reported, each with its line and a way out. */
export function parseYamlFile<Schema extends z.ZodType>(
  pasted: string,
  file: string,
  schema: Schema,
): z.output<Schema> {
  const text = withPlainSpaces(pasted);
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
      (line.startsWith('```') ? 'this is a Markdown fence. Remove the ``` lines.' : undefined) ??
      (/:\s+[*@]/.test(line)
        ? `a value that starts with * or @ needs quotes, as in '*/5 * * * *'.`
        : undefined) ??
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
    .flatMap((issue) =>
      explain(isQuotedByMistake(issue, document) ? { ...issue, message: QUOTED } : issue, schema),
    )
    .map(({ path, message }) => ({ offset: offsetOf(document, path), message }))
    .sort((a, b) => a.offset - b.offset);
  throw new UsageError(
    problems.map(({ offset, message }) => `${at(offset)}: ${message}`).join('\n'),
  );
}

/** Whether a file that is valid sets this key itself. */
export function hasKey(text: string, path: string[]): boolean {
  const data: unknown = parseDocument(withPlainSpaces(text), { merge: true }).toJS();
  return path.reduce((node, key) => (node as Record<string, unknown> | null)?.[key], data) != null;
}

const QUOTED = 'is in quotes, which makes it text. Remove them';

const SYNTAX_HINTS: Partial<Record<string, string>> = {
  TAB_AS_INDENT: 'YAML allows no tabs in indentation. Use spaces.',
  DUPLICATE_KEY: 'this key is set twice. Keep one.',
  MULTIPLE_DOCS: 'the file holds several documents. Remove the --- line.',
};

/** Web pages and word processors put no-break spaces where spaces were. In quotes, one is meant. */
export function withPlainSpaces(text: string): string {
  const plain = text.replace(/[\u00a0\u2007\u202f]/g, ' ');
  let result = plain;
  visit(parseDocument(plain, { logLevel: 'silent' }), {
    Scalar(_key, { type, range }) {
      if (!range || !type?.startsWith('QUOTE')) return;
      result = result.slice(0, range[0]) + text.slice(range[0], range[1]) + result.slice(range[1]);
    },
  });
  return result;
}

/** `"5"` or `'true'`, where the same without quotes is wanted. */
function isQuotedByMistake(issue: z.core.$ZodIssue, document: Document): boolean {
  const value: unknown = document.getIn(issue.path);
  return (
    issue.code === 'invalid_type' &&
    typeof value === 'string' &&
    (issue.expected === 'boolean' ? /^(true|false)$/i : /^[+-]?\d+(\.\d+)?$/).test(value) &&
    ['number', 'int', 'boolean'].includes(issue.expected)
  );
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
