import { z } from 'zod';
import { listAlerts } from '../../core/alerts/list.js';
import { readDeliverySeries } from '../../core/deliveries/store/series.js';
import { featuresOf, type AdminParts, type Tile } from '../../core/feature.js';
import { choice, LIVE_INPUT, PAGE_ROWS, refreshing, table } from '../../platform/pages/blocks.js';
import { html, type Content } from '../../platform/pages/html.js';
import type { Visit } from '../../platform/pages/layout.js';
import { path, ROOT } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, inWords, link } from '../../platform/pages/values.js';
import { counted, withCommas } from '../../platform/text/counted.js';
import type { LoopHealth } from '../../runtime/health/report.js';
import { listOneOffRuns } from '../../runtime/runs/store.js';
import { listRepairTotals } from '../../runtime/runs/totals.js';
import { countBacklogs } from '../health/collect.js';
import { loopColumns, oneOffRuns, unhealthyFirst } from '../loops/columns.js';
import { workers } from '../workers.js';
import { plots, RANGES, type Range } from './plots.js';
import { recent } from './recent.js';
import { verdict } from './verdict.js';

const RANGE_NAMES = Object.keys(RANGES) as Range[];

const input = z.object({
  range: z.enum(RANGE_NAMES).default('1h'),
  ...LIVE_INPUT,
});

type Counts = Partial<Record<string, number>>;

const REPAIRS_TILE: Tile = {
  label: 'Repairs so far',
  href: `${ROOT}#workers`,
  count: async (sql) =>
    (await listRepairTotals(sql)).reduce((sum, { repairs }) => sum + repairs, 0),
};

export function overviewPage(site: Site, parts: AdminParts): void {
  const { config, db, monitor } = parts;
  const seriesOf = new Map(
    RANGE_NAMES.map((range) => [
      range,
      recent(() => readDeliverySeries(db, RANGES[range], new Date())),
    ]),
  );
  const readFiring = recent(() => listAlerts(parts, { firing: true, limit: PAGE_ROWS }));
  const tileReaders = [...featuresOf(config).flatMap(({ tiles = [] }) => tiles), REPAIRS_TILE].map(
    (tile) => {
      const readCount = recent(() => tile.count(db));
      return async () => tileCard(tile, await readCount());
    },
  );
  const readNotices = recent(async () =>
    (
      await Promise.all(featuresOf(config).flatMap((feature) => feature.notices?.(parts) ?? []))
    ).flat(),
  );
  const readOneOffs = recent(() => listOneOffRuns(db));
  const readBacklogs = recent(() => countBacklogs(parts));

  site.page('/', input, async ({ range, live }, visit) => {
    const [report, series, firing, tiles, backlogs, oneOffs, notices] = await Promise.all([
      monitor.report(),
      seriesOf.get(range)?.(),
      readFiring(),
      Promise.all(tileReaders.map((read) => read())),
      readBacklogs(),
      readOneOffs(),
      readNotices(),
    ]);
    const isUp = report.services.postgres === 'up';
    const { refreshSeconds, tools } = refreshing(visit, live);
    return {
      title: 'Overview',
      refreshSeconds,
      tools: [
        RANGE_NAMES.map((name) => choice(visit, name, name === range, { range: name })),
        tools,
      ],
      body: [
        verdict(config, report, firing, notices),
        isUp && series
          ? [html`<div class="tiles">${tiles}</div>`, plots(series, range)]
          : html`<p class="card empty">
              The counts and plots come from PostgreSQL, which gives no answer just now.
            </p>`,
        oneOffRuns(oneOffs ?? [], visit),
        workersTable(report.workers, (isUp && backlogs) || {}, visit, parts),
      ],
    };
  });
}

function tileCard({ label, href }: Tile, count: number | undefined): Content {
  const figure = html`<span class="muted">${label}</span
    ><b>${count === undefined ? 'unknown' : withCommas(count)}</b>`;
  return href === undefined
    ? html`<div class="card">${figure}</div>`
    : html`<a class="card" href="${href}">${figure}</a>`;
}

/** One row for each worker. The loops of a per-repository worker are folded into it. */
function workersTable(
  all: LoopHealth[],
  backlogs: Counts,
  visit: Visit,
  parts: AdminParts,
): Content {
  const { Actions, State, ...runs } = loopColumns(visit, parts);
  const rows = workers.flatMap(({ name, summary, scope }) => {
    const loops = unhealthyFirst(all.filter(({ worker }) => worker === name));
    const [worst] = loops;
    return worst ? [{ ...worst, summary, folded: scope === 'repository' ? loops : null }] : [];
  });
  const isOff = ({ state }: LoopHealth) => Number(state === 'disabled');
  const tally = (loops: LoopHealth[]) =>
    [...new Set(loops.map(({ state }) => state))].map((state) => {
      const count = loops.filter((loop) => loop.state === state).length;
      return [badge(state, `${withCommas(count)} ${inWords(state)}`), ' '];
    });
  return [
    html`<h2 id="workers">Workers</h2>`,
    table(
      rows.toSorted((a, b) => isOff(a) - isOff(b)),
      {
        Worker: ({ worker, summary }) => [link(path('workers', worker), worker), aside(summary)],
        State: (row) => (row.folded ? tally(row.folded) : State(row)),
        ...runs,
        Backlog: ({ worker }) => backlogs[worker] !== undefined && withCommas(backlogs[worker]),
        Actions: (row) =>
          row.folded
            ? html`<div class="tools">
                <a class="button" href="${path('workers', row.worker)}"
                  >Show ${counted(row.folded.length, 'loop')}</a
                >
              </div>`
            : Actions(row),
      },
      'No worker is registered.',
    ),
  ];
}
