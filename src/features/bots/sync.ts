import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { judgeWaitingCommands } from './commands/commands.js';
import { fireSchedules } from './queue/cron.js';
import { advanceLargeWakes } from './queue/wake.js';
import { recheckReads } from './reads/reads.js';
import { learnAppLogin } from './registry/app-login.js';
import { alignQueue } from './registry/bots.js';
import { readBots } from './registry/store/bots.js';
import { READS_TASK, SYNC_TASK, WAKE_TASK, type BotSyncSettings } from './settings.js';
import { makeLookUps, requestLookUpsForLostEvents } from './subjects/look-ups/look-ups.js';
import { syncUrgent } from './subjects/pull-request/sync.js';

const POLL_MS = SECOND;

/** For a subject that came by no event, or whose repository has entered or left a scope. */
export async function alignQueues(services: Services, step: StepContext) {
  const { db, github, config } = services;
  const bots = await readBots(db, config.settings.bots);
  let enqueued = 0;
  for (const { name } of bots) enqueued += await alignQueue(db, name);
  if (
    github?.kind === 'app' &&
    bots.some(({ permissions }) => Object.values(permissions).includes('write'))
  )
    await learnAppLogin(db, github, step.signal);
  if (bots.length > 0) {
    await judgeWaitingCommands(services);
    await requestLookUpsForLostEvents(db);
  }
  return { bots: bots.length, enqueued };
}

/** What cannot wait for a cycle: `cron`, the large wake-ups, gaps that have just appeared, and reads that a bot waits for. */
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
    repeat(WAKE_TASK, async () => {
      await fireSchedules(services.db);
      return advanceLargeWakes(services.db);
    }),
    services.github &&
      settings.enabled &&
      repeat(SYNC_TASK, async () =>
        (
          await Promise.all([
            syncUrgent(services, settings, signal),
            makeLookUps(services, settings),
          ])
        ).includes(true),
      ),
    services.github && settings.enabled && repeat(READS_TASK, () => recheckReads(services)),
  ]);
}
