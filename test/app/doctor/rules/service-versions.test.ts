import { expect, it } from 'vitest';
import { unsupportedVersion } from '../../../../src/app/doctor/rules/service-versions.js';

it.each([
  ['postgres', '14.12', true],
  ['postgres', '9.6.24', true],
  ['postgres', '15.0', false],
  ['postgres', '19beta1', false],
  ['rabbitmq', '3.9.29', true],
  ['rabbitmq', '3.10.8', false],
  ['rabbitmq', '4.0.0-rc.1', false],
  ['temporal', '1.9.2', true],
  ['temporal', 'v1.24.3', true],
  ['temporal', '1.25.0', false],
  ['temporal', '2.0.0', false],
  ['temporal', '', false],
])('%s "%s" is too old: %s', (service, version, isTooOld) => {
  expect(unsupportedVersion(service, version) !== undefined).toBe(isTooOld);
});
