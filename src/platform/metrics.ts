import { Registry, type Metric } from 'prom-client';
import { SECOND } from './duration.js';

export interface Sample {
  labels?: Record<string, string | number>;
  /** A sample that has none is left out. */
  value: number | undefined;
  /** For the parts of a histogram. */
  suffix?: '_bucket' | '_sum' | '_count';
}

/** One metric, as read for one scrape. Nothing of it is kept for the next. */
export interface Family {
  type: 'counter' | 'gauge' | 'histogram' | 'summary';
  name: string;
  help: string;
  samples: Sample[];
}

const family =
  (type: Family['type']) =>
  (name: string, help: string, samples: Sample[] | number | undefined): Family => ({
    type,
    name,
    help,
    samples: Array.isArray(samples) ? samples : [{ value: samples }],
  });

export const counter = family('counter');
export const gauge = family('gauge');
export const histogram = family('histogram');
export const summary = family('summary');

export const epochSeconds = (time: Date | null) => (time ? time.getTime() / SECOND : undefined);

/** A sample for each possible value of a label: 1 for the current one, and 0 for the rest. */
export function oneOf(
  label: string,
  all: readonly string[],
  current: string,
  labels = {},
): Sample[] {
  return all.map((each) => ({
    labels: { ...labels, [label]: each },
    value: Number(each === current),
  }));
}

/**
 * Families of one name are joined. prom-client's own histogram cannot be set to totals that were
 * counted elsewhere, so its registry is given the values, and does only the writing and escaping.
 */
export function render(families: Family[]): Promise<string> {
  const registry = new Registry();
  for (const { name, type, help } of new Map(families.map((each) => [each.name, each])).values()) {
    const values = families
      .flatMap((each) => (each.name === name ? each.samples : []))
      .filter(({ value }) => value !== undefined)
      .map(({ labels = {}, value, suffix = '' }) => ({ metricName: name + suffix, labels, value }));
    const metric = { name, get: () => ({ name, type, help, values }) };
    if (values.length > 0) registry.registerMetric(metric as unknown as Metric);
  }
  return registry.metrics();
}
