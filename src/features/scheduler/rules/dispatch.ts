// The names and shapes that the dispatcher, the workflows and the executor agree on.

/** A project's two independent runs: its due tasks, and its queued jobs. */
export type DispatchKind = 'schedule' | 'jobs';

export interface Dispatch {
  projectId: string;
  hostQueue: string;
  executorWaitMs: number;
  /** When it was asked for, by the dispatcher's clock. */
  tickAt: string;
}

export interface DispatchResult {
  /** `inactive`: the project is paused or removed. `broken`: its file cannot be used. */
  outcome: 'finished' | 'inactive' | 'broken';
  commands: number;
}

export const DISPATCH_TYPES = { schedule: 'projectSchedule', jobs: 'projectJobs' } as const;

/** Temporal runs one workflow under an id at a time, which is what keeps runs from overlapping. */
export const dispatchId = (project: string, kind: DispatchKind) => `project:${project}:${kind}`;

export const hostTaskQueue = (taskQueue: string, host: string) => `${taskQueue}-host-${host}`;
