// `npm run bench [figure…]`: each figure on fresh services. Run it on a machine that does nothing else.
import { printFigures, withRig } from './rig.js';

const FIGURES = [
  'throughput',
  'forwarding',
  'forwarding-apart',
  'forwarding-soak',
  'forwarding-down',
  'forwarding-latency',
  'forwarding-large',
  'forwarding-backlog',
  'bot-calls',
  'bot-latency',
  'bot-merge',
  'bot-labeller',
  'bot-sharing',
  'bot-sweep',
  'bot-sweep-start',
  'bot-throughput',
  'bot-claim',
  'bot-kinds',
  'bot-checks',
  'bot-pushes',
  'bot-record',
  'bot-replay',
  'bot-page',
  'lag',
  'soak',
  'large',
  'idle',
  'actions',
  'queries',
  'disk',
  'history',
  'deadlines',
  'reapers',
  'limits',
  'repositories',
  'scheduler',
  'dashboard',
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : FIGURES;
const unknown = chosen.find((name) => !FIGURES.includes(name));
if (unknown) {
  console.error(`There is no figure "${unknown}". Use any of: ${FIGURES.join(', ')}.`);
  process.exit(2);
}

const rows = [];
for (const name of chosen) {
  console.error(`Measuring ${name}…`);
  const measured = await withRig((await import(`./figures/${name}.js`)).default);
  for (const [figure, value] of measured) console.error(`  ${figure}: ${value}`);
  rows.push(...measured);
}
printFigures(rows);
