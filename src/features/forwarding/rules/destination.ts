import { REPAIR_EVENT } from '../../../core/deliveries/rules/repair-event.js';

export const ORDERS = ['subject', 'strict', 'none'] as const;

export interface Destination {
  name: string;
  url: string;
  secretEnv: string;
  /** `push`, `issues.opened`, `*` for all of GitHub's, and `hookwarden` for our repairs. */
  events: string[];
  /** `owner/name` or `owner/*`, in lower case. Left out: any repository, and events that have none. */
  repositories?: string[];
  finishesPullRequests: boolean;
  order: (typeof ORDERS)[number];
  maxPerSecond?: number;
  // Where these are left out, the forwarder's settings apply.
  concurrency?: number;
  timeout?: number;
  orderWait?: number;
  orderHold?: number;
}

export interface Routable {
  event: string;
  action: string | null;
  repositoryId: string | null;
  repository: string | null;
}

export function wantsEvent({ events }: Destination, { event, action }: Routable): boolean {
  const named =
    events.includes(event) || (action !== null && events.includes(`${event}.${action}`));
  return named || (events.includes('*') && event !== REPAIR_EVENT);
}

/** Undefined for a destination that takes every repository. */
export const scopeOf = ({ name, repositories }: Pick<Destination, 'name' | 'repositories'>) =>
  repositories && { holder: `destination:${name}`, names: repositories };
