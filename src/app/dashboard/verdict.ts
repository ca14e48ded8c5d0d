import type { AlertSubjectItem } from '../../contracts/alerts.js';
import { pageOfAlert } from '../../core/alerts/links.js';
import { bullets } from '../../platform/pages/blocks.js';
import { html, type Content, type Html } from '../../platform/pages/html.js';
import { path } from '../../platform/pages/paths.js';
import { aside, badge, cut, link, withCode } from '../../platform/pages/values.js';
import type { Page } from '../../platform/paging.js';
import { counted, withCommas } from '../../platform/text/counted.js';
import type { Config } from '../../runtime/config.js';
import {
  SERVICES,
  TITLES,
  type HealthReport,
  type LoopState,
} from '../../runtime/health/report.js';

const MAX_PROBLEMS = 6;
const MAX_NAMES = 3;

/** These are not health problems, since a restart would not fix them, but they are worth showing. */
const IDLE_STATES: [LoopState, string][] = [
  ['not-started', 'not started. Is a worker process running?'],
  ['stopped', 'stopped. Press Start, or restart a worker process.'],
  ['paused', 'paused.'],
];

const someOf = (names: string[], addressOf: (name: string) => string): Content => [
  names
    .slice(0, MAX_NAMES)
    .map((name, index) => [index > 0 && ', ', link(addressOf(name), cut(name, 100))]),
  names.length > MAX_NAMES && ' and more',
];

export function verdict(
  config: Config,
  report: HealthReport,
  firing: Page<AlertSubjectItem> | undefined,
  notices: Content[] = [],
): Html {
  const { status, problems, services, workers } = report;
  // An outage comes first, however many loops it has made fail.
  const ofLoop = (subject: string) => Number(subject.startsWith('worker:'));
  const sorted = problems.toSorted((a, b) => ofLoop(a.subject) - ofLoop(b.subject));
  const lines: Content[] = sorted
    .slice(0, MAX_PROBLEMS)
    .map(({ subject, summary, detail }) => [
      link(pageOfAlert(config, subject) ?? path('alerts'), withCode(`${summary}.`)),
      aside(detail),
    ]);
  if (problems.length > MAX_PROBLEMS)
    lines.push(`And ${withCommas(problems.length - MAX_PROBLEMS)} more, among the workers below.`);
  for (const [state, words] of IDLE_STATES) {
    const names = workers.filter((loop) => loop.state === state).map(({ worker }) => worker);
    if (names.length === 0) continue;
    lines.push([
      `${counted(names.length, 'loop is', 'loops are')} ${words}`,
      aside(someOf([...new Set(names)], (name) => path('workers', name))),
    ]);
  }
  lines.push(...notices);
  if (!firing && services.postgres === 'up') lines.push('The alerts cannot be read just now.');
  if (firing && firing.items.length > 0) {
    const count = counted(firing.items.length, 'alert is', 'alerts are');
    lines.push([
      link(path('alerts'), `${firing.nextCursor === null ? '' : 'Over '}${count} firing.`),
      aside(
        someOf(
          firing.items.map(({ subject }) => subject),
          (subject) => pageOfAlert(config, subject) ?? path('alerts'),
        ),
      ),
    ]);
  }

  const [tone, headline] =
    status === 'failing'
      ? ['bad', 'Something is failing']
      : lines.length > 0
        ? ['warn', 'Something needs attention']
        : ['good', 'All is well'];
  return html`<section class="card verdict ${tone}">
    <div class="heading">
      <h2>${headline}</h2>
      <div class="tools">
        ${SERVICES.map((name) => badge(services[name], `${TITLES[name]} is ${services[name]}`))}
      </div>
    </div>
    ${lines.length > 0 && bullets(lines)}
  </section>`;
}
