import { encodeIds } from '../../core/deliveries/messages.js';
import { findWatched } from '../../core/state/tables/watched-repositories.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { tickWindow } from '../../runtime/windows/tick-window.js';
import type { Window } from '../../runtime/windows/window.js';
import {
  enqueueMissedEvents,
  markRelayed,
  outboxRepositories,
  repositoriesWithEvents,
  unrelayedEvents,
} from './store/outbox.js';

const BATCH = 500;
export const MAX_TICK_MS = 30 * SECOND;

/** Returns the step that publishes a repository's outbox events until its window ends. */
export function createOutboxRelay({ db, publisher, config }: Services, sleepBetweenCycles: number) {
  // One query a second serves the ticks of all repositories, nearly all of which find nothing.
  let shared: { ids: Promise<Set<string>>; atMs: number } | undefined;
  async function hasEvents(repositoryId: string): Promise<boolean> {
    if (!shared || Date.now() - shared.atMs >= Math.min(SECOND, sleepBetweenCycles)) {
      shared = { ids: repositoriesWithEvents(db), atMs: Date.now() };
    }
    return (await shared.ids).has(repositoryId);
  }

  async function relay(repositoryId: string, signal: AbortSignal): Promise<number> {
    const untilMs = Date.now() + MAX_TICK_MS;
    let relayed = 0;
    for (let ids; (ids = await unrelayedEvents(db, repositoryId, BATCH)).length > 0;) {
      // One at a time, or a failover between brokers could let a later event pass an earlier one.
      for (const id of ids) {
        if (signal.aborted || Date.now() >= untilMs) return relayed;
        await publisher.publish('issue-jobs', encodeIds([id]));
        await markRelayed(db, id);
        relayed++;
      }
    }
    return relayed;
  }

  return async (step: StepContext, window: Window) => {
    const name = step.run.repository ?? '';
    const [repository] = outboxRepositories(config).includes(name)
      ? await findWatched(db, [name])
      : [];
    let first = true;
    return tickWindow(step, window, {
      intervalMs: repository ? sleepBetweenCycles : Infinity,
      async tick() {
        if (!repository) return { counts: { relayed: 0 } };
        const due = first || (await hasEvents(repository.id));
        // Each batch of missed events is relayed before the next is enqueued.
        if (first) first = (await enqueueMissedEvents(db, repository.id, BATCH)) === BATCH;
        return { counts: { relayed: due ? await relay(repository.id, step.signal) : 0 } };
      },
    });
  };
}
