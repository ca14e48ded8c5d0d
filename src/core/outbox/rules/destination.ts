/** The event type of our own repairs. */
export const REPAIR_EVENT = 'hookwarden';

export const ORDERS = ['subject', 'strict', 'none'] as const;

export interface Destination {
  name: string;
  url: string;
  secretEnv: string;
  /** `push`, `issues.opened`, `*` for all of GitHub's, and `hookwarden` for our repairs. */
  events: string[];
  /** In lower case. Left out: any repository, and events that have none. */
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
  repository: string | null;
}

export function wants(
  { events, repositories }: Destination,
  { event, action, repository }: Routable,
): boolean {
  const named =
    events.includes(event) || (action !== null && events.includes(`${event}.${action}`));
  if (!named && !(events.includes('*') && event !== REPAIR_EVENT)) return false;
  return repositories === undefined || repositories.includes(repository?.toLowerCase() ?? '');
}
