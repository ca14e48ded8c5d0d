import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { CERTIFICATE_STATUSES, type CertificateItem } from '../../contracts/certificates.js';
import { raiseAlerts, withdrawAlerts } from '../../core/alerts/raise.js';
import { pause } from '../../platform/deadline.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { probeTarget } from './probe.js';
import type { CertificatesSettings } from './settings.js';
import { deleteOtherCertificates, saveCertificates } from './store.js';
import { resolveTargets } from './target.js';

type Status = CertificateItem['status'];

const SUBJECT_PREFIX = 'certificate:';

/** Drops the results and withdraws the alerts of targets that have left the settings. */
export async function forgetRemovedTargets(
  { db, config, log }: Pick<Services, 'db' | 'config' | 'log'>,
  settings: CertificatesSettings,
): Promise<void> {
  const names = resolveTargets(settings.targets).map(({ name }) => name);
  await deleteOtherCertificates(db, names);
  await withdrawAlerts(db, config.settings.alerts, log, {
    prefix: SUBJECT_PREFIX,
    watched: names.map((name) => SUBJECT_PREFIX + name),
  });
}

/** A bad certificate is a result, and does not fail the run. */
export async function probeTargets(
  { run, log, signal, savedProgress, saveProgress }: StepContext,
  { db, config }: Services,
  settings: CertificatesSettings,
) {
  const recorded = new Map(savedProgress as [string, Status][] | undefined);
  const unrecorded: CertificateItem[] = [];

  async function record() {
    const results = unrecorded.splice(0);
    if (results.length === 0) return;
    const kept = await saveCertificates(db, results);
    const observations = results
      .filter(({ target }) => kept.has(target))
      .map(({ target, status, severity, detail }) => ({
        subject: SUBJECT_PREFIX + target,
        state: status,
        text: detail,
        severity: severity ?? undefined,
        flaps: status === 'unreachable',
        observationId: run.runId,
        nextInMs: settings.sleepBetweenCycles,
      }));
    await raiseAlerts(db, config.settings.alerts, log, observations);
    for (const { target, status } of results) recorded.set(target, status);
    saveProgress([...recorded]);
  }

  // Results are written as they come, one batch at a time and outside the slots. So the database
  // delays no probe, and only the last batch adds to the cycle.
  let recording = Promise.resolve();
  const due = resolveTargets(settings.targets)
    .filter(({ name }) => !recorded.has(name))
    .map((item) => ({ item, delayMs: Math.random() * settings.jitter }));
  await forEachWhenDue(due, { ...settings, signal }, async (target, stop) => {
    unrecorded.push(await probeTarget(target, settings, stop));
    recording = recording.then(record);
    recording.catch(() => undefined); // It is awaited below.
  });
  await recording;

  const counts = Object.fromEntries(CERTIFICATE_STATUSES.map((status) => [status, 0]));
  for (const status of recorded.values()) counts[status] = (counts[status] ?? 0) + 1;
  return { targets: recorded.size, ...counts };
}

/**
 * Works on each item once its delay is over, `concurrency` at a time. The delays all count from
 * the start, and the items queue in the order in which they fall due. So an item that is due never
 * waits for one that is not, and no slot is lost to a sleeper.
 */
export async function forEachWhenDue<Item>(
  items: readonly { item: Item; delayMs: number }[],
  { concurrency, signal: stop }: { concurrency: number; signal: AbortSignal },
  work: (item: Item, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const signal = AbortSignal.any([stop]);
  setMaxListeners(0, signal);
  const startedMs = performance.now();
  async function* asTheyFallDue() {
    for (const { item, delayMs } of [...items].sort((a, b) => a.delayMs - b.delayMs)) {
      const leftMs = startedMs + delayMs - performance.now();
      if (leftMs > 0) await pause(leftMs, signal);
      yield item;
    }
  }
  await pMap(asTheyFallDue(), (item) => work(item, signal), { concurrency, signal });
}
