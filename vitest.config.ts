import { defineConfig } from 'vitest/config';

const shared = {
  globalSetup: 'test/support/cluster.ts',
  testTimeout: 60_000,
  hookTimeout: 120_000,
};

/** These run whole evaluations with the built command, which takes seconds for each test. */
const EVALUATIONS = [
  'test/eval/{eval,review,safe-defaults,workflows}.test.ts',
  'test/agents/trials.test.ts',
  'test/harnesses/clients.test.ts',
];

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
          exclude: ['test/slow/**', ...EVALUATIONS],
        },
      },
      { test: { ...shared, name: 'evaluations', include: EVALUATIONS } },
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
