import { MINUTE } from '../../platform/duration.js';
import type { RunReport } from '../runs/run.js';

/** The workflow sets the deadline, so a retry in another process continues the same window. */
export interface Window {
  deadlineMs: number;
  lengthMs: number;
}

export interface WindowOutcome {
  queue: string;
  /** Without credentials. */
  brokers: string[];
  /** Deliveries, not messages. */
  consumed: number;
  /** Why no broker was connected at the end of a window that went on by its sweep. */
  brokerError?: string;
}

export function queueConsumed(outcome: WindowOutcome, windowMs: number): RunReport {
  return {
    event: 'queue_consumed',
    queue: outcome.queue,
    broker: outcome.brokers.join(','),
    minutes_per_broker: windowMs / MINUTE,
    consumed: outcome.consumed,
    ...(outcome.brokerError !== undefined && { broker_error: outcome.brokerError }),
  };
}

/** A message that comes with less than this left is the window's last. */
export function closeMarginMs(windowMs: number, configuredMs: number): number {
  return Math.min(configuredMs, windowMs / 10);
}
