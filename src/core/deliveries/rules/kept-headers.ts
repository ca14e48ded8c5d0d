import { NAME_PATTERN } from './delivery.js';

const KEPT_HEADERS = [
  'x-github-hook-id',
  'x-github-hook-installation-target-id',
  'x-github-hook-installation-target-type',
  'x-github-enterprise-host',
  'x-github-enterprise-version',
];

/** The headers that are stored with a delivery, for passing it on. Names come in lower case. */
export function keptHeaders(headers: Readonly<Record<string, unknown>>): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const name of KEPT_HEADERS) {
    const value = headers[name];
    if (typeof value === 'string' && NAME_PATTERN.test(value)) kept[name] = value;
  }
  return kept;
}
