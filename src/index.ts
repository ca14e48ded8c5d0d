// `hookwarden`: the client, and the steering of loops through Temporal. Nothing here may load Temporal's
// client or the features, since a bot needs neither.
export * from './client.js';
export { connect, type ConnectOptions, type Hookwarden } from './app/client/connect.js';
export type { LoopOptions, Status } from './app/client/loops.js';
export type { WorkerName } from './app/features.js';
export type { LoopReport } from './runtime/loops/client.js';
export { LoopNotRunningError, LoopStalledError } from './runtime/loops/errors.js';
export type { SteeringResult } from './runtime/loops/steering.js';
export type { RunOptions, StartedRun } from './runtime/runs/one-off.js';
export type { RunLogEvent, RunOutcome, RunResult } from './runtime/runs/run.js';
