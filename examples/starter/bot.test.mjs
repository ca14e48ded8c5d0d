// Run it with `node --test bot.test.mjs`. It needs no service.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testHandler } from 'hookwarden/testing';
import handle from './bot.mjs';

test('it names what a pull request waits for', async () => {
  const { result } = await testHandler(handle, { checks: [{ name: 'lint' }] });
  assert.equal(result.note, 'waiting for lint, an approval');
});

test('one that is approved and green is ready', async () => {
  const { result } = await testHandler(handle, {
    checks: [{ name: 'lint', conclusion: 'success' }],
    reviews: [{ state: 'approved' }],
  });
  assert.equal(result.note, 'ready');
});
