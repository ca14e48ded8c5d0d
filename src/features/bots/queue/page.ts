import type { Feature } from '../../../core/feature.js';
import type { Content } from '../../../platform/pages/html.js';
import { aside, badge, dueTime, prose } from '../../../platform/pages/values.js';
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

/** Each bot has only its last call in the timeline. */
export const describeWork: Feature['describeSubject'] = async ({ db }, { kind, id }) => {
  const work = await readWork(db, kindExplainedAs(kind)?.name ?? kind, id);
  return {
    facts: Object.fromEntries(work.map((row) => [`The bot ${row.bot}`, nextCall(row)])),
    timeline: work.flatMap(({ bot, handledAt, note }) =>
      handledAt
        ? { at: handledAt, text: [`The bot ${bot} `, badge('done'), ' ', prose(note)] }
        : [],
    ),
  };
};
