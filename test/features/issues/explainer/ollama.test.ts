import { expect, test } from 'vitest';
import { askOllama, BreakdownError } from '../../../../src/features/issues/explainer/ollama.js';
import { generated, refused, startOllama } from '../../../support/ollama.js';
import { freePort } from '../../../support/services.js';

const QUESTION = { model: 'llama3.2', system: 's', user: 'u', format: {} };
const ask = (url, { timeoutMs = 30_000, ...fields } = {}) =>
  askOllama(url, { ...QUESTION, ...fields }, timeoutMs, new AbortController().signal);
const failure = (...args) => ask(...args).catch((error) => error);

test('a URL with a path and a login works, and no error shows either', async () => {
  const ollama = await startOllama({ prefix: '/hidden' });
  const url = `${ollama.url.replace('//', '//mona:p%40ss@')}/hidden/`;
  ollama.generate = () => generated('{', { done_reason: 'length' });
  expect(await ask(url)).toEqual({ content: '{', cutOff: true });
  expect(ollama.requests[0].headers.authorization).toBe(`Basic ${btoa('mona:p@ss')}`);

  ollama.generate = () => refused(500, '/hidden/api/chat with p@ss\n\u001b[2J');
  const { message } = await failure(url);
  expect(message).toContain('***/api/chat with ***\\u000a\\u001b[2J');
  expect(message).not.toMatch(/hidden|mona/);
  expect((await failure(url.replace('%40', '%'))).message).toContain('%25');
});

test.each([
  ['a 500', refused(500, 'the runner stopped'), 'service', true, 'the runner stopped'],
  ["a proxy's 502", { status: 502, body: '<html>' }, 'service', true, '502'],
  ['an error under a 200', refused(200, 'out of memory'), 'service', true, 'out of memory'],
  ['a 400', refused(400, 'too long'), 'unknown', true, 'maxInputBytes'],
  ['a 503', refused(503, 'server busy'), 'service', false, 'busy'],
  ['a 429', refused(429, 'slow down'), 'service', false, 'busy'],
  ['a 401', { status: 401 }, 'unknown', false, 'login'],
  ['a redirect', { status: 308, headers: { location: '/' } }, 'unknown', false, 'final address'],
  ['a web page', { body: '<html>' }, 'unknown', false, "not Ollama's API"],
  ['an answer over 1 MiB', generated('x'.repeat(2 ** 20)), 'unknown', false, "not Ollama's API"],
])('%s is classed, and explained', async (_what, reply, errorClass, isBreakdown, words) => {
  const ollama = await startOllama();
  ollama.generate = () => reply;
  const error = await failure(ollama.url);
  expect(error).toMatchObject({ errorClass, message: expect.stringContaining(words) });
  expect(error instanceof BreakdownError).toBe(isBreakdown);
});

test('a missing model names the command that gets it, and a wrong path does not', async () => {
  const { url } = await startOllama();
  expect((await failure(url, { model: 'qwen3:4b' })).message).toContain('`ollama pull qwen3:4b`');
  expect((await failure(`${url}/api`)).message).toContain('without /api');
});

test('a timeout and a refused connection are network errors', async () => {
  const ollama = await startOllama();
  ollama.generate = () => 'hang';
  expect(await failure(ollama.url, { timeoutMs: 50 })).toMatchObject({
    errorClass: 'network',
    message: expect.stringContaining('no answer in 50ms'),
  });
  const down = await failure(`http://127.0.0.1:${await freePort()}`);
  expect(down).toMatchObject({ errorClass: 'network', message: expect.stringContaining('serve') });
  expect(down).not.toBeInstanceOf(BreakdownError);
});
