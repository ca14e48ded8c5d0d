/**
 * How a failure is waited out. Only `permanent` ends a loop.
 * Errors are classed by their type and code, never by their text.
 */
export type ErrorClass = 'network' | 'service' | 'unknown' | 'permanent';

export interface Failure {
  errorClass: ErrorClass;
  message: string;
  /** How long the server asked us to wait, if it said. */
  retryAfterMs?: number;
}

/** Thrown where the thrower knows the class, usually a client that knows its protocol. */
export class ClassedError extends Error {
  readonly errorClass: ErrorClass;
  readonly retryAfterMs: number | undefined;

  constructor(
    errorClass: ErrorClass,
    message: string,
    options: { cause?: unknown; retryAfterMs?: number } = {},
  ) {
    super(message, { cause: options.cause });
    this.errorClass = errorClass;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Wrong usage or settings. The message names the cause and the fix, and the command exits 2. */
export class UsageError extends Error {}

/** The request does not fit the present state. The admin API answers 409. */
export class ConflictError extends Error {}

/** What was asked for cannot be done at present. The admin API answers 503. */
export class UnavailableError extends Error {}

const NETWORK_CODES = new Set([
  'EAI_AGAIN',
  'ECONNABORTED',
  'ECONNREFUSED',
  'ECONNRESET',
  'EHOSTDOWN',
  'EHOSTUNREACH',
  'ENETDOWN',
  'ENETUNREACH',
  'ENOTFOUND',
  'EPIPE',
  'ETIMEDOUT',
  'UND_ERR_BODY_TIMEOUT',
  'UND_ERR_CONNECT_TIMEOUT',
  'UND_ERR_HEADERS_TIMEOUT',
  'UND_ERR_SOCKET',
]);

const UNTRUSTED_CODES = new Set([
  'DEPTH_ZERO_SELF_SIGNED_CERT',
  'SELF_SIGNED_CERT_IN_CHAIN',
  'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
]);

/** A server's certificate comes from a CA that Node does not know. */
export const isUntrustedCertificate = (error: unknown) =>
  UNTRUSTED_CODES.has(errorCode(error) ?? '');

const MAX_MESSAGE_CHARS = 4000;
const MAX_CAUSE_DEPTH = 5;

/** The error and its causes, outermost first. */
function causeChain(error: unknown): Error[] {
  const chain: Error[] = [];
  for (let link = error; link instanceof Error && chain.length < MAX_CAUSE_DEPTH;) {
    chain.push(link);
    // Node reports a host with several addresses as an AggregateError that has no message.
    link = link instanceof AggregateError ? (link.errors[0] as unknown) : link.cause;
  }
  return chain;
}

export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' || typeof code === 'number' ? String(code) : undefined;
}

/** The message of an error with those of its causes: bounded, and free of passwords in URLs. */
export function describeError(error: unknown, maxChars = MAX_MESSAGE_CHARS): string {
  let text = error instanceof Error ? '' : String(error);
  for (const { message } of causeChain(error)) {
    if (!text.includes(message)) text = text === '' ? message : `${text}: ${message}`;
  }
  if (causeChain(error).some(isUntrustedCertificate) && !/sslrootcert|NODE_EXTRA/.test(text))
    text += ' (to trust a private CA, start with NODE_EXTRA_CA_CERTS set to its file)';
  const safe = text.replace(/(\w:\/\/)[^\s/]*@/g, '$1') || 'unknown error';
  return safe.length > maxChars ? `${safe.slice(0, maxChars - 1)}…` : safe;
}

export function classifyError(error: unknown): Failure {
  const message = describeError(error);
  for (const link of causeChain(error)) {
    if (link instanceof ClassedError) {
      const { errorClass, retryAfterMs } = link;
      return { errorClass, message, ...(retryAfterMs !== undefined && { retryAfterMs }) };
    }
    if (link.name === 'TimeoutError' || NETWORK_CODES.has(errorCode(link) ?? '')) {
      return { errorClass: 'network', message };
    }
  }
  return { errorClass: 'unknown', message };
}

/** Whether waiting can fix a failure of this class. */
export function isOutage(errorClass: ErrorClass): boolean {
  return errorClass === 'network' || errorClass === 'service';
}
