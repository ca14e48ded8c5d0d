import { ConflictError, UnavailableError } from '../../platform/errors.js';

// These are in their own file, so that the SDK can export them without loading Temporal.

export class LoopNotRunningError extends ConflictError {}

export class LoopStalledError extends UnavailableError {}
