import type { CallItem } from '../../../contracts/calls.js';
import { button } from '../../../platform/pages/forms.js';
import type { Content, Html } from '../../../platform/pages/html.js';
import type { Visit } from '../../../platform/pages/layout.js';
import { path, withQuery } from '../../../platform/pages/paths.js';
import { aside, badge, link, prose } from '../../../platform/pages/values.js';
import type { SubjectKey } from '../subjects/subject.js';
import { describeStep, describeWrite } from './rules/words.js';

// A call on a page.

export const subjectLink = ({ kind, id }: SubjectKey, name: string): Html =>
  link(
    kind === 'pull_request'
      ? path('pull-requests', id)
      : withQuery(path('search'), { thing: name }),
    name,
  );

export const callLink = (id: string, label: Content): Html => link(path('bot-calls', id), label);

export const botLink = (name: string): Html => link(path('bots', name), name);

export const runAgain = (visit: Visit, bot: string, subject: string): Html =>
  button(visit, {
    label: 'Run again',
    subject: `${bot} on ${subject}`,
    action: path('bots', bot, 'wake'),
    fields: { subject },
  });

const MAX_LINES = 5;

/** Its outcome, with the beginning of what it did. */
export function summary({ outcome, dryRun, note, error, steps, writes }: CallItem): Content {
  const lines = [...steps.map(describeStep), ...writes.map(describeWrite)];
  return [
    badge(outcome),
    dryRun && [' ', badge('dry run')],
    ' ',
    prose(error ?? note),
    lines.slice(0, MAX_LINES).map(aside),
    aside(lines.length > MAX_LINES && `and ${lines.length - MAX_LINES} more`),
  ];
}
