import { path, ROOT } from '../../platform/pages/paths.js';
import type { Config } from '../../runtime/config.js';
import { featuresOf, type Feature } from '../feature.js';

const workerPage = (name = '') => path('workers', name);

/** The subjects of the loops, which belong to no feature. */
const OF_LOOPS: NonNullable<Feature['alertPages']> = {
  worker: workerPage,
  failing: workerPage,
  overdue: workerPage,
  stalled: (kind, name) => (kind === 'worker' ? workerPage(name) : `${ROOT}#workers`),
};

/** The page on which a problem or an alert is seen and fixed, if it has one. */
export function pageOfAlert(config: Config, subject: string): string | undefined {
  const [kind = '', ...parts] = subject.split(':');
  const all = [OF_LOOPS, ...featuresOf(config).map(({ alertPages = {} }) => alertPages)];
  return all.find((pages) => Object.hasOwn(pages, kind))?.[kind]?.(...parts);
}
