import { afterAll, expect, test } from 'vitest';
import { using } from '../support/database.js';
import { body, createStage, fresh } from './support/proxy.js';

const stage = await createStage();
afterAll(() => stage.stop());

test('a bug in the rewriter is an internal error, logged with its stack, and the connection goes on', async () => {
  const catalog = { ...stage.watcher.catalog, aggregates: undefined };
  const { url } = await stage.proxy({ watcher: Object.create(stage.watcher, { catalog: { value: catalog } }) });
  await using(url, { 'cow.session': fresh() }, async (client) => {
    await expect(client.query('SELECT count(*) FROM notes')).rejects.toMatchObject({ code: 'XX000' });
    expect(await body(client)).toBe('base');
  });
  expect(stage.log.find(({ msg }) => msg === 'the rewriter failed').err.stack).toMatch(/TypeError.*isAggregate/s);
});

test('at debug level each statement is logged with what it became', async () => {
  const lines = [];
  const { peek } = await stage.proxy({ directReads: false, logger: { debug: (line) => lines.push(line) } });
  await peek(fresh());
  expect(lines).toContainEqual({
    statement: expect.stringContaining('FROM notes'),
    rewritten: expect.stringContaining('cow_overlay'),
  });
});
