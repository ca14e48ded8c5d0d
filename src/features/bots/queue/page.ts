import type { Feature } from '../../../core/feature.js';
import type { Content } from '../../../platform/pages/html.js';
import { aside, dueTime } from '../../../platform/pages/values.js';
import { toItems } from '../calls/calls.js';
import { callLink, runAgain, summary } from '../calls/describe.js';
import { selectCalls } from '../calls/store/calls.js';
import { kindExplainedAs } from '../subjects/kinds.js';
import { readWork, type Work } from './store/queue.js';

function nextCall({ paused, isRunning, dueAt, failures, lastError }: Work): Content {
  const next = isRunning
    ? 'running now'
    : paused
      ? 'paused'
      : dueAt
        ? ['next call ', dueTime(dueAt)]
        : 'no call is planned';
  return [next, failures > 0 && aside(`Failed ${failures} in a row: ${String(lastError)}`)];
}

const MAX_CALLS_SHOWN = 100;

export const describeWork: Feature['describeSubject'] = async (
  { db },
  { kind: word, id },
  visit,
) => {
  const kind = kindExplainedAs(word)?.name;
  if (kind === undefined) return {};
  const [work, rows] = await Promise.all([
    readWork(db, kind, id),
    selectCalls(db, { subject: { kind, id }, limit: MAX_CALLS_SHOWN }),
  ]);
  return {
    facts: Object.fromEntries(
      work.map((row) => [
        `The bot ${row.bot}`,
        [nextCall(row), runAgain(visit, row.bot, row.subject)],
      ]),
    ),
    timeline: (await toItems(db, rows.items)).map((call) => ({
      at: call.startedAt,
      text: [callLink(call.id, `The bot ${call.bot}`), ' ', summary(call)],
    })),
  };
};
