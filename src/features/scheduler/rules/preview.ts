import { UsageError } from '../../../platform/errors.js';
import { periodAfter } from './due.js';
import type { Task } from './task.js';

export const MAX_PREVIEW_RUNS = 100_000;

/** The runs after `from`, up to and including `to`: in time order, and then in file order. */
export function previewRuns(tasks: Task[], from: Date, to: Date): { task: Task; at: Date }[] {
  const runs: { task: Task; at: number }[] = [];
  for (const task of tasks) {
    for (let at = periodAfter(task, +from); at <= +to; at = periodAfter(task, at)) {
      if (runs.push({ task, at }) > MAX_PREVIEW_RUNS) {
        throw new UsageError(
          `This span has over ${MAX_PREVIEW_RUNS} runs, the most that a preview lists. Bring --from and --to closer together.`,
        );
      }
    }
  }
  return runs.sort((a, b) => a.at - b.at).map(({ task, at }) => ({ task, at: new Date(at) }));
}
