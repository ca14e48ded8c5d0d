import type { ProjectRunItem } from '../../../contracts/projects.js';

export interface CommandResult extends Pick<
  ProjectRunItem,
  'durationMs' | 'exitCode' | 'output' | 'outputTruncated'
> {
  outcome: Exclude<ProjectRunItem['outcome'], 'running'>;
  detail: string;
}

export function emptyResult(outcome: CommandResult['outcome'], detail: string): CommandResult {
  return { outcome, detail, durationMs: null, exitCode: null, output: '', outputTruncated: false };
}

export const INTERRUPTED = emptyResult(
  'interrupted',
  'was interrupted, and its executor left no result',
);
