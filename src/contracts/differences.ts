import type { CallItem, LogEntry, RequestEntry } from './calls.js';
import type { Want } from './wishes.js';

// How two calls differ, for a replay and for `bots diff`.

/** What a call did. Two that have the same are the same. */
export interface Effects {
  error: string | null;
  note: string | null;
  want: Want | null;
  /** The keys of the steps whose body it ran. */
  steps: string[];
  /** The writes of its `octokit`, outside those. */
  requests: Pick<RequestEntry, 'method' | 'path' | 'body'>[];
}

const MAX_QUOTED_CHARS = 60;

/** From shortly before the first place where it differs from `other`. */
function quote(text: string, other = ''): string {
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  const from = text.length > MAX_QUOTED_CHARS ? Math.max(0, same - MAX_QUOTED_CHARS / 3) : 0;
  const to = from + MAX_QUOTED_CHARS;
  return JSON.stringify(
    `${from > 0 ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`,
  );
}

const fromTo = (before: string | undefined, after: string | undefined) =>
  `${before === undefined ? 'none' : quote(before, after)} → ${after === undefined ? 'none' : quote(after, before)}`;

/** Those of `items` that `others` lacks, counting repeats. */
function without<Item>(items: Item[], others: Item[], keyOf: (item: Item) => string): Item[] {
  const left = others.map(keyOf);
  return items.filter((item) => {
    const index = left.indexOf(keyOf(item));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

function namesChanged(field: string, before: string[] = [], after: string[] = []): string[] {
  const only = (names: string[], others: string[]) =>
    [...new Set(names)].filter(
      (name) => !others.some((it) => it.toLowerCase() === name.toLowerCase()),
    );
  const signed = [
    ...only(after, before).map((name) => `+${name}`),
    ...only(before, after).map((name) => `-${name}`),
  ];
  return signed.length > 0 ? [`${field}: ${signed.join(' ')}`] : [];
}

function inWords(value: unknown): string | undefined {
  if (value === undefined || typeof value === 'string') return value;
  if (value === null) return '(removed)';
  return Object.entries(value)
    .filter(([, part]) => part != null)
    .sort()
    .map(([name, part]) => `${name}: ${String(part)}`)
    .join(', ');
}

const VERBS = { open: 'reopened', closed: 'closed' };

function wantChanged(before: Want, after: Want): string[] {
  const lists = (
    ['labels', 'addLabels', 'removeLabels', 'reviewers', 'assignees'] as const
  ).flatMap((field) => namesChanged(field, before[field], after[field]));
  // An empty list removes the bot's labels, and no list leaves them.
  if ((before.labels ?? after.labels)?.length === 0 && !before.labels !== !after.labels)
    lists.push(
      after.labels ? 'labels: would have removed its own' : 'labels: would have left its own',
    );
  const keyed = (['comments', 'checks', 'issues'] as const).flatMap((field) =>
    Object.keys({ ...before[field], ...after[field] }).flatMap((key) => {
      const [was, is] = [before, after].map((want) =>
        inWords(new Map(Object.entries(want[field] ?? {})).get(key)),
      );
      return was === is ? [] : `${field}.${key}: ${fromTo(was, is)}`;
    }),
  );
  const changes = [...lists, ...keyed];
  if (before.state !== after.state)
    changes.push(
      after.state
        ? `would have ${VERBS[after.state]} it`
        : `would not have ${VERBS[before.state ?? 'open']} it`,
    );
  const [was, is] = [before, after].map(({ merge }) => merge && (merge.method ?? 'merge'));
  if (was !== is)
    changes.push(was && is ? `merge: ${was} → ${is}` : `would ${is ? '' : 'not '}have merged`);
  return changes;
}

export const requestKey = ({ method, path, body }: Effects['requests'][number]) =>
  JSON.stringify([method, path, body]);

export const wouldRunStep = (key: string) => `would have run the step ${quote(key)}`;

/** What `after` does otherwise than `before`, in words. Empty if they are the same. */
export function describeDifferences(before: Effects, after: Effects): string[] {
  const changes: string[] = [];
  if (before.error !== after.error)
    changes.push(
      after.error === null
        ? 'would have succeeded'
        : `would have failed: ${after.error.slice(0, 200)}`,
    );
  if (after.error === null) changes.push(...wantChanged(before.want ?? {}, after.want ?? {}));
  changes.push(
    ...without(after.steps, before.steps, String).map(wouldRunStep),
    ...without(before.steps, after.steps, String).map(
      (key) => `would not have run the step ${quote(key)}`,
    ),
  );
  const dropped = without(before.requests, after.requests, requestKey);
  for (const { method, path, body } of without(after.requests, before.requests, requestKey)) {
    const index = dropped.findIndex((it) => it.method === method && it.path === path);
    const [was] = index < 0 ? [] : dropped.splice(index, 1);
    changes.push(
      was ? `${method} ${path}: ${fromTo(was.body, body)}` : `would have sent ${method} ${path}`,
    );
  }
  changes.push(...dropped.map(({ method, path }) => `would not have sent ${method} ${path}`));
  if (before.note !== after.note && (before.error ?? after.error) === null)
    changes.push(`note: ${fromTo(before.note ?? undefined, after.note ?? undefined)}`);
  return changes;
}

export function effectsOf({
  call,
  log,
}: {
  call: Pick<CallItem, 'error' | 'note' | 'want' | 'steps'>;
  log: LogEntry[];
}): Effects {
  return {
    // The server fails a call whose wish cannot be had, although its handler has returned.
    error: log.some(({ type }) => type === 'result') ? null : call.error,
    note: call.note,
    want: call.want,
    steps: [...new Set(call.steps.map(({ key }) => key))],
    requests: log.flatMap((entry) =>
      entry.type === 'request' && entry.isWrite && !entry.inStep ? entry : [],
    ),
  };
}
