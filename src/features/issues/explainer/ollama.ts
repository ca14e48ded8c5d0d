import { z } from 'zod';
import { describeDuration } from '../../../platform/duration.js';
import { ClassedError, errorCode, type ErrorClass } from '../../../platform/errors.js';
import { httpPost, NoAnswerError } from '../../../platform/http/post.js';
import { parseJson } from '../../../platform/text/raw-json.js';
import { printableText, storableText } from '../../../platform/text/safe-text.js';

export interface Question {
  model: string;
  system: string;
  user: string;
  /** A JSON Schema for the answer. */
  format: object;
  temperature: number;
  contextTokens: number;
  maxAnswerTokens: number;
}

export interface Answer {
  content: string;
  /** Whether the model ran out of tokens. */
  cutOff: boolean;
}

/** The call failed in a way that the question itself may have caused, such as a crash. */
export class BreakdownError extends ClassedError {}

const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_QUOTED_CHARS = 200;
const LOST_CONNECTION = ['ECONNRESET', 'EPIPE'];

const refusal = z.object({ error: z.string() });
const reply = z.object({
  message: z.object({ content: z.string() }),
  done_reason: z.string().optional(),
});

/** One call of `/api/chat`. Errors name the URL's origin alone. */
export async function askOllama(
  url: string,
  question: Question,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Answer> {
  const base = new URL(url);
  const who = `Ollama at ${base.origin}`;
  const address = new URL(base);
  address.pathname = `${base.pathname.replace(/\/+$/, '')}/api/chat`;
  const { status, text } = await httpPost(address, {
    body: JSON.stringify(chatRequest(question)),
    timeoutMs,
    signal,
    maxAnswerBytes: MAX_ANSWER_BYTES,
  }).catch((error: unknown) => {
    signal.throwIfAborted();
    if (!(error instanceof NoAnswerError)) throw connectionError(who, error);
    throw new BreakdownError(
      'network',
      `${who} gave no answer in ${describeDuration(timeoutMs)}. If the model is that slow, raise workers.issue-explainer.timeout.`,
    );
  });

  const body = parseJson(text);
  const answer = reply.safeParse(body).data;
  if (status === 200 && answer) {
    return { content: answer.message.content, cutOff: answer.done_reason === 'length' };
  }
  const said = refusal.safeParse(body).data?.error;
  throw statusError(who, question.model, status, said && quotable(said, base));
}

function chatRequest(question: Question): object {
  return {
    model: question.model,
    messages: [
      { role: 'system', content: question.system },
      { role: 'user', content: question.user },
    ],
    format: question.format,
    stream: false,
    // Thinking would use up the answer's tokens.
    think: false,
    // By default Ollama drops what does not fit the context, and says nothing.
    truncate: false,
    options: {
      temperature: question.temperature,
      num_ctx: question.contextTokens,
      num_predict: question.maxAnswerTokens,
    },
  };
}

function connectionError(who: string, error: unknown): Error {
  if (error instanceof URIError) {
    return new ClassedError('unknown', 'The login in OLLAMA_URL has a bare %. Write it as %25.');
  }
  const code = errorCode(error) ?? 'no reason given';
  return LOST_CONNECTION.includes(code)
    ? new BreakdownError('network', `${who} hung up before it had answered (${code}).`)
    : new ClassedError(
        'network',
        `${who} cannot be reached (${code}). Start it with \`ollama serve\`, or correct OLLAMA_URL.`,
      );
}

function statusError(who: string, model: string, status: number, said?: string): Error {
  const answered = `${who} answered ${status}${said ? ` (${said})` : ''}`;
  const serverError = (errorClass: ErrorClass, advice: string) =>
    new ClassedError(errorClass, `${answered}. ${advice}`);
  if (status === 404 && said) return serverError('service', `Run \`ollama pull ${model}\`.`);
  if (status === 429 || status === 503) return serverError('service', 'It is busy.');
  if (status === 401 || status === 403) {
    return serverError('unknown', 'Check the login and the host name in OLLAMA_URL.');
  }
  if (status >= 500 || (status === 200 && said)) {
    return new BreakdownError('service', `${answered}. Its log has the details.`);
  }
  if (status === 400 || status === 413) {
    return new BreakdownError(
      'unknown',
      `${answered}. Check \`model\` and \`maxInputBytes\` under workers.issue-explainer.`,
    );
  }
  return serverError(
    'unknown',
    "That is not Ollama's API. OLLAMA_URL must be the final address, up to but without /api.",
  );
}

/** A proxy's error may repeat a part of the URL. */
function quotable(text: string, { pathname, password }: URL): string {
  const masked = [pathname.replace(/\/+$/, ''), password, decodeURIComponent(password)]
    .filter(Boolean)
    .reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  return storableText(printableText(masked.slice(0, MAX_QUOTED_CHARS)));
}
