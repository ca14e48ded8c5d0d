import { ConflictError, UnavailableError } from '../../platform/errors.js';

// Apart from the code that throws them, so that the SDK exports them without loading Temporal.

export class LoopNotRunningError extends ConflictError {}

export class NoWorkerError extends Error {}

export class LoopStalledError extends UnavailableError {}
