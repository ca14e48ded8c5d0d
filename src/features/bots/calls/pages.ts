import { callFilters, type CallItem } from '../../../contracts/calls.js';
import type { AdminParts } from '../../../core/feature.js';
import { describeDuration } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import {
  card,
  facts,
  listInput,
  pagedTable,
  table,
  type Columns,
} from '../../../platform/pages/blocks.js';
import { filters } from '../../../platform/pages/forms.js';
import { html, type Content } from '../../../platform/pages/html.js';
import type { Site } from '../../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  exactTime,
  prose,
  relativeTime,
} from '../../../platform/pages/values.js';
import { readFailing } from '../queue/store/queue.js';
import { getBot } from '../registry/bots.js';
import { botButtons, describeScope } from '../registry/page.js';
import { byName } from '../registry/routes.js';
import { getRecord, listCalls } from './calls.js';
import { botLink, callLink, runAgain, subjectLink, summary } from './describe.js';
import { byCall } from './routes.js';
import { describeStep, describeWaking, describeWrite } from './rules/words.js';

const MAX_FAILING_SHOWN = 20;
const MAX_JSON_CHARS = 20_000;

const CALL_COLUMNS: Columns<CallItem> = {
  Call: ({ id, startedAt, version }) => [callLink(id, relativeTime(startedAt)), aside(version)],
  Subject: (call) => [
    subjectLink({ kind: call.kind, id: call.subjectId }, call.subject),
    aside(describeWaking(call)),
  ],
  Outcome: summary,
  Took: ({ durationMs }) => describeDuration(durationMs),
};

const folded = (title: string, value: unknown) =>
  html`<details>
    <summary>${cut(title)}</summary>
    <pre>${cut(JSON.stringify(value ?? null, null, 2), MAX_JSON_CHARS)}</pre>
  </details>`;

const cardOf = (title: string, items: Content[]) => items.length > 0 && card(title, items);

export function callPages(site: Site, parts: AdminParts): void {
  const { db } = parts;

  site.page(
    '/bots/:name',
    listInput({ ...byName.shape, ...callFilters.shape }),
    async ({ name, ...query }, visit) => {
      const [bot, failing, calls] = await Promise.all([
        getBot(parts, name),
        readFailing(db, name, MAX_FAILING_SHOWN),
        listCalls(db, { ...query, bot: name }).catch((error: unknown) => {
          if (
            query.subject === undefined ||
            !(error instanceof UsageError || error instanceof Problem)
          )
            throw error;
          visit.problems?.set('subject', `is wrong. ${error.message}`);
          return { items: [], nextCursor: null };
        }),
      ]);
      const failingColumns: Columns<(typeof failing)[number]> = {
        Subject: (row) => subjectLink(row, row.subject),
        'In a row': ({ failures }) => failures,
        Error: ({ lastError, callId }) => [
          prose(lastError),
          callId !== null && aside(callLink(callId, 'Read it in full')),
        ],
        Failed: ({ handledAt }) => relativeTime(handledAt),
        Actions: ({ subject }) => runAgain(visit, name, subject),
      };
      return {
        title: name,
        section: 'Bots',
        lead: [badge(bot.state), bot.dryRun && [' ', badge('dry run')], ' ', prose(bot.detail)],
        tools: botButtons(visit, bot),
        body: [
          card(
            'The bot',
            facts({
              Takes: describeScope(bot),
              Permissions:
                Object.entries(bot.permissions)
                  .map((pair) => pair.join(':'))
                  .join(', ') || 'none',
              Due: bot.backlog,
              Running: bot.running,
              'Unsent wishes': bot.unsent,
              'Last contact': relativeTime(bot.lastContactAt) || 'never',
            }),
          ),
          failing.length > 0 && [
            html`<h2 id="failing">
              Failing
              subjects${bot.failures > failing.length && `: the latest ${failing.length} of ${bot.failures}`}
            </h2>`,
            table(failing, failingColumns, null),
          ],
          html`<h2>Calls</h2>`,
          filters(visit, {
            subject: ['Subject', 'acme/api#3'],
            failed: ['Failed', ['true', 'false']],
            since: ['Since', '2026-01-31'],
          }),
          pagedTable(visit, calls, CALL_COLUMNS, 'It has no call in the retention period.'),
        ],
      };
    },
  );

  site.page('/bot-calls/:id', byCall, async ({ id }, visit) => {
    const { call, log, ...given } = await getRecord(db, id);
    const stack = log.find((entry) => entry.type === 'stack')?.stack;
    const asked = log.flatMap((entry) => {
      if (entry.type === 'read')
        return folded(
          `${entry.name}(${Object.values(entry.input)
            .filter((it) => typeof it === 'string')
            .join(', ')})`,
          entry.error ?? entry.value,
        );
      if (entry.type === 'cut') return html`<p>The rest was too much to record.</p>`;
      return entry.type === 'request' && !entry.isWrite
        ? folded(
            `${entry.method} ${entry.path}: ${entry.error?.message ?? String(entry.status)}`,
            entry.answer,
          )
        : [];
    });
    return {
      title: `Call ${id}`,
      section: 'Bots',
      lead: [
        botLink(call.bot),
        ' on ',
        subjectLink({ kind: call.kind, id: call.subjectId }, call.subject),
      ],
      tools: runAgain(visit, call.bot, call.subject),
      body: [
        card(
          'The call',
          facts({
            Outcome: [badge(call.outcome), call.dryRun && [' ', badge('dry run')]],
            Started: exactTime(call.startedAt),
            Took: describeDuration(call.durationMs),
            'Woken by': describeWaking(call),
            Version: call.version,
            Note: call.note && html`<span class="text">${call.note}</span>`,
            'Asked to be woken': exactTime(call.wakeAt),
            'As a test': html`<code>hookwarden bots export ${id}</code>`,
          }),
        ),
        call.error !== null &&
          card(
            'Error',
            html`<pre>${call.error}</pre>`,
            stack &&
              html`<details>
                <summary>Stack</summary>
                <pre>${stack}</pre>
              </details>`,
          ),
        cardOf(
          'Steps',
          call.steps.map((step) => folded(describeStep(step), step.error ?? step.result)),
        ),
        cardOf(
          'Writes',
          call.writes.map((write) => folded(describeWrite(write), write.body)),
        ),
        call.want !== null &&
          card(
            'What it wanted',
            html`<pre>${cut(JSON.stringify(call.want, null, 2), MAX_JSON_CHARS)}</pre>`,
          ),
        card('What it was given', folded('Its state and events', given), asked),
      ],
    };
  });
}
