import type { Observation } from '../../core/alerts/rules/alert.js';
import type { PostResult } from './post.js';

/** After this many different deliveries in a row find it down, a destination gets one post at a time. */
const DOWN_AFTER = 20;
/** A destination that has not answered this many posts in a row is worth an alert. */
const ALERT_AFTER = 5;

/**
 * By destination, the posts in a row that got no answer. It outlives a cycle, since a forward that
 * has backed off is posted less than once in each.
 */
export type PostsUnanswered = Map<string, number>;

/** What one cycle's posts say of whether a destination is there. */
export function watchForOutage(name: string, postsUnanswered: PostsUnanswered) {
  const subject = `destination:${name}`;
  const foundDown = new Set<string>();
  let told: 'ok' | 'down' | undefined;

  function tell(state: 'ok' | 'down', text: string): Observation | undefined {
    if (told === state) return undefined;
    told = state;
    return { subject, state, text };
  }

  return {
    isDown: () => foundDown.size >= DOWN_AFTER,

    /** Returns what the alerts have not yet heard in this cycle, if anything. */
    notePost(deliveryId: string, { kind, text }: PostResult): Observation | undefined {
      if (kind !== 'down') {
        foundDown.clear();
        postsUnanswered.delete(name);
        return tell('ok', `The destination ${name} answers again.`);
      }
      if (foundDown.size < DOWN_AFTER) foundDown.add(deliveryId);
      const inARow = (postsUnanswered.get(name) ?? 0) + 1;
      postsUnanswered.set(name, inARow);
      if (inARow < ALERT_AFTER) return undefined;
      return tell('down', `The destination ${name} ${text}. Its forwards wait.`);
    },
  };
}
