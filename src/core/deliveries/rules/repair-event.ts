/** The event type of our own repairs. */
export const REPAIR_EVENT = 'hookwarden';

/** Whoever deliveries are passed on to. `events` are like `push`, `issues.opened` and `*`. */
export interface Subscriber {
  name: string;
  events: string[];
}
