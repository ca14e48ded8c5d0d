import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import { classifyError, ConflictError, isOutage, UnavailableError, UsageError } from '../errors.js';
import type { Logger } from '../log.js';
import { sqlState } from '../postgres/database.js';

/** Thrown by a route to answer with a problem. The detail names the cause and the fix. */
export class Problem extends Error {
  readonly statusCode: number;
  readonly retryAfterMs: number | undefined;

  constructor(statusCode: number, detail: string, retryAfterMs?: number) {
    super(detail);
    this.retryAfterMs = retryAfterMs;
    this.statusCode = statusCode;
  }
}

export const PROBLEM_TYPE = 'application/problem+json';

/** RFC 9457. */
export function problemJson(status: number, detail: string): string {
  return JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail });
}

export function sendProblem(reply: FastifyReply, status: number, detail: string): FastifyReply {
  return reply.code(status).type(PROBLEM_TYPE).send(problemJson(status, detail));
}

export function answerErrorsWithProblems(app: FastifyInstance, log: Logger): void {
  app.setNotFoundHandler((request, reply) =>
    sendProblem(reply, 404, `There is no route ${request.method} ${request.url.split('?')[0]}.`),
  );
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const { statusCode = 500 } = error;
    if (error instanceof Problem && error.retryAfterMs !== undefined)
      void reply.header('retry-after', Math.ceil(error.retryAfterMs / 1000));
    if (error instanceof Problem || statusCode < 500) {
      return sendProblem(reply, statusCode, error.message);
    }
    const { errorClass, message } = classifyError(error);
    const state = sqlState(error);
    if (error instanceof UsageError) return sendProblem(reply, 400, message);
    if (error instanceof ConflictError) return sendProblem(reply, 409, message);
    if (error instanceof UnavailableError) return sendProblem(reply, 503, message);
    if (state?.startsWith('22')) {
      return sendProblem(reply, 400, `A value in the request cannot be used. ${message}`);
    }
    if (state === '42P01') {
      return sendProblem(reply, 503, 'The database has no schema yet. Run `hookwarden migrate`.');
    }
    if (isOutage(errorClass)) return sendProblem(reply, 503, message);
    log.error({ err: error, route: request.routeOptions.url }, 'a request failed');
    return sendProblem(reply, 500, message);
  });
}

export function notFound(kind: string, id: string): never {
  throw new Problem(404, `No ${kind} has the id ${id}. Use the \`id\` of an item in the list.`);
}
