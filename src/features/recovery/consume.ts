import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import type { LogSource } from '../../core/deliveries/github-log.js';
import { DAY, MINUTE } from '../../platform/duration.js';
import { deliveryLogDays } from '../../platform/github/options.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { consumeWindow } from '../../runtime/windows/consume-window.js';
import type { Window } from '../../runtime/windows/window.js';
import { recoverFrom, type Recovery } from './attempt.js';
import type { HooksSettings } from './settings.js';
import { logSources, SOURCES_AT_A_TIME } from './sources.js';
import {
  findDue,
  findDueSources,
  markExpiredAsLost,
  markExhaustedAsLost,
  markArrived,
} from './store/pending.js';

/** A long backlog is worked off in rounds, between which messages are acknowledged. */
const ROUND_MS = MINUTE;

/** Returns how many payloads were fetched, or how many redeliveries GitHub accepted. */
export async function recoverDeliveries(
  step: StepContext,
  services: Services,
  settings: HooksSettings,
  window: Window,
): Promise<number> {
  const { db, publisher, github, config } = services;
  const sources = github ? [...logSources(github, settings).values()] : [];
  if (step.run.dryRun) {
    const due = await findDue(
      db,
      sources.map(({ name }) => name),
    );
    const verdict = settings.recovery;
    await recordVerdicts(
      db,
      step.run,
      due.map(({ id, event }) => ({ subject: `delivery ${id}`, verdict, detail: event })),
    );
    return 0;
  }

  // Pacing can hold a request for a minute, which must not keep the window open.
  const closed = new AbortController();
  const timer = setTimeout(() => closed.abort(), window.deadlineMs - Date.now());
  const signal = AbortSignal.any([step.signal, closed.signal]);
  // Each request under way listens, and Node takes more than 10 for a leak.
  setMaxListeners(SOURCES_AT_A_TIME * settings.concurrency, signal);

  async function round(): Promise<number> {
    await closeFinishedRows(step, services, settings);
    if (!github) return 0;
    const due = await findDueSources(db);
    const recovery = { db, publisher, config, github, settings, log: step.log, signal };
    return drain(
      sources.filter(({ name }) => due.has(name)),
      recovery,
    );
  }

  try {
    // The rows say what is due and in which order, so a message only triggers a round.
    const consumer = { queue: 'github-hooks', prefetch: 200, handle: round, sweep: round } as const;
    return (await consumeWindow(step, config, window, consumer)).consumed;
  } finally {
    clearTimeout(timer);
    closed.abort();
  }
}

/** Ends the rows that need no request: those that have arrived, and those that are lost. */
async function closeFinishedRows(
  { log }: StepContext,
  { db, config }: Services,
  settings: HooksSettings,
) {
  await markArrived(db, 'pending');
  const days = deliveryLogDays(config.env);
  let lost = await markExpiredAsLost(
    db,
    new Date(Date.now() - days * DAY),
    `It was not recovered in the ${days} days that GitHub keeps its log.`,
  );
  if (settings.recovery === 'redeliver') {
    const times = settings.maxRedeliveries;
    const reason = `It did not arrive after ${times} requests to redeliver. Check that GitHub can reach the webhook address.`;
    lost += await markExhaustedAsLost(db, times, reason);
  }
  if (lost > 0) log.warn({ deliveries: lost }, 'missed deliveries are lost');
}

/** Each source has its own concurrency limit, so that a slow one does not hold up the rest. */
export async function drain(sources: LogSource[], recovery: Recovery): Promise<number> {
  const { settings, signal } = recovery;
  // GitHub wants writes one at a time.
  const concurrency = settings.recovery === 'fetch' ? settings.concurrency : 1;
  const untilMs = Date.now() + ROUND_MS;
  let consumed = 0;

  async function attemptUntilIdle(source: LogSource) {
    const attemptNext = recoverFrom(source, recovery);
    while (!signal.aborted) {
      const outcome = await attemptNext();
      if (outcome === 'consumed') consumed++;
      if (outcome === 'stop' || Date.now() >= untilMs) return;
    }
  }

  await pMap(
    sources,
    (source) => Promise.all(Array.from({ length: concurrency }, () => attemptUntilIdle(source))),
    {
      concurrency: SOURCES_AT_A_TIME,
    },
  );
  return consumed;
}
