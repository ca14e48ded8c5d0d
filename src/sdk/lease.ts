import { classifyError, isOutage } from '../platform/errors.js';

/** So one or two renewals may fail before the lease is lost. */
const RENEWALS_PER_LEASE = 3;

export interface Lease {
  /** Throws if the lease is lost, or its handler has returned. */
  check(): void;
  end(reason?: Error): void;
}

/** Goes by lengths of time and not by the server's clock, so the two clocks need not agree. */
export function keepLease(
  firstLeaseMs: number,
  renew: () => Promise<{ leaseMs: number }>,
  retryMs: number,
  onLost: (reason: unknown) => void,
): Lease {
  let over: { reason: unknown } | undefined;
  let endsAtMs = 0;
  let renewal: NodeJS.Timeout | undefined;
  let expiry: NodeJS.Timeout | undefined;

  function end(reason: unknown): void {
    over ??= { reason };
    clearTimeout(renewal);
    clearTimeout(expiry);
  }
  function lose(reason: unknown): void {
    if (over) return;
    end(reason);
    onLost(reason);
  }
  const expire = () => lose(new Error('The lease ran out, since it could not be renewed.'));

  function hold(fromMs: number, leaseMs: number): void {
    if (over) return;
    endsAtMs = fromMs + leaseMs;
    clearTimeout(expiry);
    expiry = setTimeout(expire, endsAtMs - performance.now());
    renewIn(leaseMs / RENEWALS_PER_LEASE);
  }

  function renewIn(waitMs: number): void {
    renewal = setTimeout(() => {
      // From before the request, so that the lease ends here no later than on the server.
      const askedMs = performance.now();
      renew().then(
        ({ leaseMs }) => hold(askedMs, leaseMs),
        (error: unknown) => {
          if (!isOutage(classifyError(error).errorClass)) lose(error);
          else if (!over) renewIn(Math.min(waitMs, retryMs));
        },
      );
    }, waitMs);
  }

  hold(performance.now(), firstLeaseMs);
  return {
    check() {
      // After a pause of the process, the timer may not have fired yet.
      if (performance.now() >= endsAtMs) expire();
      if (over) throw over.reason;
    },
    end: (reason = ENDED) => end(reason),
  };
}

const ENDED = new Error('The handler has returned, so its lease is over. Await all its work.');
