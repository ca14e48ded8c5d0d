import { object, text } from '../../core/state/snapshots/fields.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { advanceLargeWakes } from './queue/wake.js';
import { alignQueue } from './registry/bots.js';
import { readBots, setAppLogin } from './registry/store/bots.js';
import { SYNC_TASK, WAKE_TASK, type BotSyncSettings } from './settings.js';
import { syncUrgent } from './subjects/pull-request/sync.js';

const POLL_MS = SECOND;

/** For a subject that came by no event, or whose repository has entered or left a scope. */
export async function alignQueues(
  { db, github, config }: Services,
  step: StepContext,
  appLogin: { known?: string },
) {
  const bots = await readBots(db, config.settings.bots);
  let enqueued = 0;
  for (const { name } of bots) enqueued += await alignQueue(db, name);
  // Most events do not name the App that caused them, so ours are known by their sender.
  if (
    github?.kind === 'app' &&
    bots.some(({ permissions }) => Object.values(permissions).includes('write'))
  ) {
    const { apps } = github.as({ kind: 'app' }, { priority: 'repair', signal: step.signal }).rest;
    appLogin.known ??= `${String(text(object((await apps.getAuthenticated()).data).slug))}[bot]`;
    await setAppLogin(db, appLogin.known);
  }
  return { bots: bots.length, enqueued };
}

/** What cannot wait for a cycle: the large wake-ups, and gaps that have just appeared. */
export async function keepSyncing(
  services: Services,
  settings: BotSyncSettings,
  signal: AbortSignal,
) {
  async function repeat(task: typeof SYNC_TASK, work: () => Promise<boolean>) {
    const counter = services.failures.counter(task);
    while (!signal.aborted) if (!(await counter.watch(work()))) await pause(POLL_MS, signal);
  }
  await Promise.all([
    repeat(WAKE_TASK, () => advanceLargeWakes(services.db)),
    services.github &&
      settings.enabled &&
      repeat(SYNC_TASK, () => syncUrgent(services, settings, signal)),
  ]);
}
