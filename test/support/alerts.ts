import { alertSettings } from '../../src/core/alerts/settings.js';
import { createLogger } from '../../src/platform/log.js';
import { startEndpoint } from './endpoint.js';
import { readLogs } from './process.js';
import { onFinished } from './services.js';
import { waitFor } from './wait.js';

export const QUICK_ALERTS = { pollInterval: '10ms', backoff: { initial: '10ms', max: '20ms' } };

/** An alert endpoint. `taken` has the alerts that it answered with 200; `reply` may refuse one. */
export async function startAlertEndpoint() {
  const taken = [];
  const endpoint = Object.assign(await startEndpoint(answer), {
    taken,
    reply: () => undefined,
    untilTaken: (count) => waitFor(() => taken.length >= count && taken, { intervalMs: 10 }),
    statesOf: (subject) => taken.filter((one) => one.subject === subject).map((one) => one.state),
  });
  async function answer({ body }) {
    const alert = JSON.parse(body);
    const refusal = await endpoint.reply(alert);
    if (refusal === undefined) taken.push(alert);
    return refusal ?? {};
  }
  return endpoint;
}

/** The endpoint with quick settings that point to it, a log to read, and a signal. */
export async function openAlerting(overrides = {}) {
  const endpoint = await startAlertEndpoint();
  const url = `${endpoint.url}/services/s3cret`;
  const settings = alertSettings.parse({ url, ...QUICK_ALERTS, ...overrides });
  const output = { stderr: '' };
  const log = createLogger('debug', { write: (line) => (output.stderr += line) });
  const controller = new AbortController();
  onFinished(() => controller.abort());
  return { endpoint, settings, log, output, ...readLogs(output), signal: controller.signal };
}

export const seen = (subject, state, more = {}) => ({ subject, state, text: 'Why.', ...more });
