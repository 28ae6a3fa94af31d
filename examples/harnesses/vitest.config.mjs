// A test's time includes its wait for a free lane.
export default { test: { testTimeout: 120_000 } };
