/** Why a delivery can be refused, and the HTTP status of each reason. */
export const REFUSALS = {
  missing_signature: 401,
  bad_signature: 401,
  bad_guid: 400,
  bad_event: 400,
  bad_line: 400,
  cut_off: 400,
  timeout: 408,
  stalled: 408,
  too_large: 413,
  unsupported_type: 415,
  overloaded: 503,
  unavailable: 503,
} as const;

export type RefusalReason = keyof typeof REFUSALS;

/** The message goes back to the sender, who may be anyone: it names no host and no secret. */
export class Refusal extends Error {
  readonly reason: RefusalReason;

  constructor(reason: RefusalReason, message: string) {
    super(message);
    this.reason = reason;
  }
}
