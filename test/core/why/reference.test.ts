import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReference } from '../../../src/core/why/reference.js';
import { UsageError } from '../../../src/platform/errors.js';

const HOME = 'https://github.com/acme/api';
const seven = { kind: 'numbered', repository: 'acme/api', number: 7 };

test.each([
  [' Acme/API#7\n', { ...seven, host: null }],
  ['acme/socket.io#7', { repository: 'acme/socket.io', host: null }],
  [`${HOME}/pull/7/files?w=1#diff-1a2b`, { ...seven, host: 'github.com' }],
  [`${HOME}/pull/7.diff`, seven],
  [`<${HOME}/issues/7#issuecomment-9>`, seven],
  [`${HOME}/pull/7).`, seven],
  ['www.github.com/acme/api/pull/7/', { ...seven, host: 'github.com' }],
  ['HTTPS://GHE.Example:8443/ACME/Api/PULL/7', { ...seven, host: 'ghe.example:8443' }],
  ['http://ghe/api/v3/repos/acme/api/pulls/7', seven],
  ['https://github.com/repos/pull/pull/7', { repository: 'repos/pull', number: 7 }],
  [`${HOME}/actions/runs/9007199254740993?pr=7`, { kind: 'run', id: '9007199254740993' }],
  [`${HOME}/actions/runs/5/attempts/2#summary-1`, { kind: 'run', id: '5', attempt: 2 }],
  [`${HOME}/actions/runs/5/workflow`, { kind: 'run', id: '5', attempt: null }],
  [`${HOME}/actions/runs/5/job/6?pr=7#step:3:1`, { kind: 'job', id: '6', runId: '5' }],
  [`${HOME}/actions/runs/5/jobs/6`, { kind: 'job', id: '6', runId: '5' }],
  [`${HOME}/runs/6?check_suite_focus=true`, { kind: 'job', id: '6', runId: null }],
  ['Local-1.', { kind: 'delivery', id: 'Local-1.' }],
])('%j is read as %j', (text, reference) => {
  expect(parseReference(text)).toMatchObject(reference);
});

test.each([
  [`(${HOME}/pull/7)`, { kind: 'numbered', number: 7 }],
  [`[a fix](${HOME}/pull/7).`, { kind: 'numbered', number: 7 }],
  ['Acme/API', { kind: 'repository', repository: 'acme/api' }],
  [HOME, { kind: 'repository', repository: 'acme/api' }],
  ['acme/api@0a1b2c3', { kind: 'merge_group', sha: '0a1b2c3' }],
])('%j is also understood', (text, reference) => {
  expect(parseReference(text)).toMatchObject(reference);
});

test.each(['', '#7', 'two words', `${HOME}/pull/7x`, 'acme/api#2147483648'])(
  '%j names no thing',
  (text) => {
    expect(() => parseReference(text)).toThrow(UsageError);
  },
);

test('no query or fragment changes what an address means', () => {
  const property = fc.property(fc.constantFrom('?', '#'), fc.string(), (mark, rest) => {
    expect(parseReference(`${HOME}/pull/7${mark}${rest}`)).toMatchObject(seven);
  });
  fc.assert(property, { seed: 1 });
});
