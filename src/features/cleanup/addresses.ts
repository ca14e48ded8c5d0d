import { announce } from '../../core/deliveries/announce.js';
import { previewHeldVerdicts, applyHeldVerdicts } from '../../core/deliveries/store/held.js';
import { readHookRanges, saveHookRanges } from '../../core/deliveries/store/hook-ranges.js';
import { list, object } from '../../core/state/snapshots/fields.js';
import { anyActiveInstallation } from '../../core/state/tables/installations.js';
import type { Scope } from '../../platform/github/identities.js';
import { isRange } from '../../platform/http/address.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { consumeWindow } from '../../runtime/windows/consume-window.js';
import type { Window } from '../../runtime/windows/window.js';

const BATCH = 500;
const MAX_DRY_RUN_VERDICTS = 10_000;

/** Returns how many ranges are in force afterwards. */
export async function syncHookRanges({ run, signal, log }: StepContext, { db, github }: Services) {
  const kept = async (skipped: boolean) => ({ ranges: (await readHookRanges(db)).length, skipped });
  if (!github) return kept(true);
  // The App's own token is good only for the App's routes, and a private server needs some token.
  const installationId = await anyActiveInstallation(db);
  const ask = (scope: Scope) => github.as(scope, { priority: 'essential', signal }).rest.meta.get();
  const fetchedAt = new Date();
  const { data } = await (installationId === undefined || github.kind === 'token'
    ? ask({ kind: 'public' })
    : ask({ kind: 'installation', installationId }).catch(() => ask({ kind: 'public' })));

  const ranges = list(object(data).hooks).filter(isRange);
  if (ranges.length === 0) {
    log.info('GitHub listed no hook addresses, so the old ones stay');
    return kept(false);
  }
  if (!run.dryRun) await saveHookRanges(db, ranges, fetchedAt);
  return { ranges: ranges.length, skipped: false };
}

/** Returns how many held deliveries were released or refused. */
export async function drainForbidden(
  step: StepContext,
  services: Services,
  window: Window,
): Promise<number> {
  const { db, publisher, config } = services;
  const { enabled } = config.settings.addressCheck;
  if (step.run.dryRun) {
    const verdicts = await previewHeldVerdicts(db, enabled, MAX_DRY_RUN_VERDICTS);
    await recordVerdicts(
      db,
      step.run,
      verdicts.map(({ id, verdict }) => ({ subject: `delivery ${id}`, verdict })),
    );
    return verdicts.length;
  }

  async function applyVerdicts(): Promise<number> {
    const applied = await applyHeldVerdicts(db, enabled, BATCH);
    const ids = (wanted: string) =>
      applied.filter(({ verdict }) => verdict === wanted).map(({ id }) => id);
    announce(publisher, 'github', ids('release'), step.log);
    for (const id of ids('refuse'))
      step.log.warn({ delivery_id: id }, "a delivery from outside GitHub's addresses is dead");
    return applied.length;
  }
  // Held rows are few and are checked together, so a message only triggers a check.
  const consumer = {
    queue: 'github-forbidden',
    prefetch: 200,
    handle: applyVerdicts,
    sweep: applyVerdicts,
  } as const;
  return (await consumeWindow(step, config, window, consumer)).consumed;
}
