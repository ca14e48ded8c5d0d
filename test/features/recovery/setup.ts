import { HOUR } from '../../../src/platform/duration.js';
import { startGitHub } from '../../support/github.js';
import { openSteps } from '../../support/steps.js';
import { waitFor } from '../../support/wait.js';

export const ago = (ms) => new Date(Date.now() - ms);
export const LOG = '/repos/acme/api/hooks/7/deliveries';
export const API_HOOK = { repository: 'acme/api', hookId: 7 };
export const ORG_HOOK = { organization: 'acme', hookId: 8 };

/** The steps of `hooks`, installed an hour ago, with no broker. Hook 7 of acme/api is a source. */
export async function openHooks(own = {}, { asApp = false, workers = {} } = {}) {
  const github = await startGitHub();
  const api = github.addRepository('acme/api', { id: 100 });
  const hook = github.addHook({ id: 7, repository: api });
  const steps = await openSteps('hooks', {
    env: asApp ? github.appEnv : github.env,
    settings: {
      queues: { reconnectDelay: '1m', sweepInterval: '10ms' },
      workers: { hooks: { sources: [API_HOOK], ...own }, ...workers },
    },
  });
  const { db } = steps;
  const installed = (time) => db.query('UPDATE github_hook_check SET installed_at = $1', [time]);
  await installed(ago(HOUR));
  const rows = () => db.query('SELECT * FROM github_missed_deliveries ORDER BY id');

  return {
    ...steps,
    github,
    api,
    installed,
    rows,
    check: () => steps.call('checkDeliveryLogs'),
    guids: async () => (await rows()).map(({ id }) => id),
    sources: () => db.query('SELECT * FROM github_hook_sources ORDER BY source'),
    makeDue: () => db.query('UPDATE github_missed_deliveries SET next_attempt_at = now()'),

    /** Logs a delivery that never reached us, and returns its attempt. */
    async miss(guid, options = {}) {
      const all = { hook, guid, drop: true, ...options };
      return (await github.emit('ping', { zen: guid }, all)).attempts[0];
    },

    /** Consumes until the rows pass a test, and returns how many were consumed. */
    async consumeUntil(isDone) {
      const stop = new AbortController();
      const window = { deadlineMs: Date.now() + HOUR, lengthMs: HOUR };
      const consuming = steps.run({ signal: stop.signal }).call('recoverDeliveries', window);
      const waiting = waitFor(async () => isDone(await rows()), { intervalMs: 10 });
      return (await Promise.all([consuming, waiting.finally(() => stop.abort())]))[0];
    },
  };
}
