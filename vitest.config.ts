import { defineConfig } from 'vitest/config';

const shared = {
  globalSetup: 'test/support/cluster.ts',
  testTimeout: 60_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    // The tests mostly wait for PostgreSQL, so they need no core to spare.
    maxWorkers: '100%',
    projects: [
      {
        test: {
          ...shared,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/slow/**'],
        },
      },
      {
        test: {
          ...shared,
          name: 'slow',
          include: ['test/slow/**/*.test.ts'],
          fileParallelism: false,
        },
      },
    ],
  },
});
