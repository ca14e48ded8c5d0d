import type { CallItem, CallWrite } from '../../../../contracts/calls.js';

export function describeWrite({ method, path, wish, sent, status, error }: CallWrite): string {
  if (method === null) return `want.${String(wish)} was refused: ${String(error)}`;
  const request = `${method} ${String(path)}`;
  if (!sent) return `would send ${request}`;
  return `${request}: ${error ?? String(status)}`;
}

export const describeStep = ({ key, error }: CallItem['steps'][number]) =>
  `step ${key}${error === null ? '' : ` failed: ${error}`}`;

export const describeWaking = ({ wokenBy }: CallItem) =>
  [...new Set(wokenBy)].join(', ') || 'no event';
