import type { IncomingMessage, ServerResponse } from 'node:http';
import { SECOND } from '../../platform/duration.js';
import { PROBLEM_TYPE, problemJson } from '../../platform/http/problem.js';
import type { Logger } from '../../platform/log.js';
import type { AddressCheck } from './address-check.js';
import type { BodyBudget } from './body-budget.js';
import type { Intake } from './intake.js';
import type { Metrics } from './metrics.js';
import { Refusal, REFUSALS } from './refusal.js';
import { readWebhook, type WebhookOptions } from './webhook.js';

export interface WebhookParts extends WebhookOptions {
  intake: Intake;
  budget: BodyBudget;
  addressCheck: AddressCheck | undefined;
  metrics: Metrics;
  log: Logger;
}

/** Answers one webhook, and never rejects. `isDraining` ends the connection with the answer. */
export function createWebhookRoute(parts: WebhookParts, isDraining: () => boolean) {
  const { intake, budget, addressCheck, metrics, log } = parts;

  function answer(response: ServerResponse, status: number, type: string, body: string): void {
    if (isDraining()) response.setHeader('connection', 'close');
    const length = Buffer.byteLength(body);
    response.writeHead(status, {
      'content-type': `${type}; charset=utf-8`,
      'content-length': length,
    });
    response.end(body);
  }

  function refuse(response: ServerResponse, error: unknown): void {
    if (!(error instanceof Refusal)) {
      log.error({ err: error }, 'a webhook failed');
      const detail = "The delivery was not stored. Hookwarden's log says why.";
      return answer(response, 500, PROBLEM_TYPE, problemJson(500, detail));
    }
    metrics.countDelivery(error.reason);
    log.debug({ reason: error.reason }, 'a delivery was refused');
    const status = REFUSALS[error.reason];
    if (status === REFUSALS.timeout) response.setHeader('connection', 'close');
    answer(response, status, PROBLEM_TYPE, problemJson(status, error.message));
  }

  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const startedMs = performance.now();
    const reservation = budget();
    try {
      const delivery = await readWebhook(request, reservation, parts);
      if (addressCheck) delivery.heldFrom = await addressCheck(request);
      metrics.countDelivery(await intake.accept(delivery));
      answer(response, 202, 'application/json', JSON.stringify({ id: delivery.id }));
    } catch (error) {
      refuse(response, error);
    } finally {
      reservation.release();
      metrics.answerSeconds.observe((performance.now() - startedMs) / SECOND);
    }
  };
}
