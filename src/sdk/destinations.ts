import {
  destinationItem,
  destinationTest,
  type DestinationAction,
} from '../contracts/destinations.js';
import { SECOND } from '../platform/duration.js';
import { one, page } from './answers.js';
import type { Request } from './request.js';

export function destinations(request: Request) {
  const post = (...path: string[]) =>
    ({ method: 'POST', path: ['destinations', ...path], minTimeoutMs: 30 * SECOND }) as const;
  const steer = (action: DestinationAction) => (name: string) =>
    request({ ...post(name, action), read: one(destinationItem) });
  return {
    /** All of them, in the order of the settings. */
    list: () => request({ path: ['destinations'], read: page(destinationItem) }),
    get: (name: string) => request({ path: ['destinations', name], read: one(destinationItem) }),
    pause: steer('pause'),
    resume: steer('resume'),
    /** Makes every forward that is pending or set aside due now. */
    retry: steer('retry'),
    /** Makes each name in its `repositories` mean the repository that has that name now. */
    rebind: steer('rebind'),
    /** Posts a signed `ping`. A ping that fails is a result, not an error. */
    test: (name: string) => request({ ...post(name, 'test'), read: one(destinationTest) }),
  };
}
