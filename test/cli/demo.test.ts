import { expect, inject, test } from 'vitest';
import { cowproxy } from '../support/cli.js';
import { using, value } from '../support/database.js';

test('the demo catches each scripted failure, and leaves a given server as it was', async () => {
  const server = inject('clusterUrl');
  const { code, stdout, stderr } = await cowproxy('demo', { env: { COW_POSTGRES_URL: server } });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/another-path +PASS +1.00 +1.00 +4 +0 +0\n/);
  expect(stdout).toMatch(/gives-up +FAIL +0.00 +0.00 +0 +4 +0\n/);
  expect(stdout).toMatch(/extra-writes +FAIL +0.67 +1.00 +4 +0 +2\n/);
  expect(stdout).toMatch(/wrong-value +FAIL +1.00 +0.\d\d +4 +0 +0\n/);
  expect(stdout).toMatch(/! .*'bug'/);
  expect(stdout).toContain('Production is unchanged');
  const left = `SELECT count(*) FROM pg_database WHERE datname LIKE 'cowproxy_demo%'`;
  expect(await using(server, {}, (client) => value(client, left))).toBe('0');
});
