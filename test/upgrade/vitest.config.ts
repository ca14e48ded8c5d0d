import base from '../../vitest.config.js';

export default {
  test: {
    ...base.test,
    include: ['test/upgrade/*.upgrade.ts'],
    testTimeout: 600_000,
    // The first run installs and builds each release.
    hookTimeout: 900_000,
    maxWorkers: 1,
  },
};
