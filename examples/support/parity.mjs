// Runs an app's workflows on a plain clone and then in sessions, and compares every reply of its API.
import assert from 'node:assert';
import { CowproxyClient } from 'cowproxy';
import { query, report, tablesOf, withStack } from './stack.mjs';

const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

/** A function that puts the clone's rows back. Like a new session, it leaves the sequences where they are. */
async function rememberRows(clone) {
  const tables = await tablesOf(clone);
  const forEach = (statement) => tables.map(statement).join(';');
  await query(clone, `CREATE SCHEMA seed; ${forEach((table) => `CREATE TABLE seed.${table} AS TABLE ${table}`)}`);
  return () => query(clone, `TRUNCATE ${tables}; ${forEach((table) => `INSERT INTO ${table} TABLE seed.${table}`)}`);
}

/**
 * `connect(url, key, onReply)` gives the client that each workflow gets. `readBack` reads what a workflow may have
 * changed, since many writes have an empty reply.
 */
export function checkParity({ prepare, connect, workflows, readBack }) {
  return withStack(prepare, async ({ app, cloneProduction, startCowproxy }) => {
    /** One process of the app serves all the workflows. */
    async function transcripts(databaseUrl, startAfresh) {
      const startedAt = Math.floor(Date.now() / 1000) * 1000;
      // The two passes cannot run at the same moment. Nothing else in a reply is masked.
      const isNow = (value) =>
        TIMESTAMP.test(value) && Date.parse(value) >= startedAt && Date.parse(value) <= Date.now();
      const mask = (reply) =>
        JSON.parse(JSON.stringify(reply), (_, value) => (typeof value === 'string' && isNow(value) ? 'now' : value));
      const server = await app.start(databaseUrl);
      const all = {};
      for (const [name, workflow] of Object.entries(workflows)) {
        const replies = [];
        const client = connect(app.url, app.key, (reply) => replies.push(mask(reply)));
        await startAfresh(name);
        const failure = await workflow(client)
          .then(() => readBack(client))
          .catch((error) => error);
        all[name] = { replies, failure };
      }
      await server.stop();
      return all;
    }

    const clone = await cloneProduction();
    console.log('Running the workflows on a plain clone.');
    const expected = await transcripts(clone, await rememberRows(clone));
    console.log('Running them through the proxy, each in a new session.');
    const { databaseUrl, apiUrl } = await startCowproxy();
    const cowproxy = new CowproxyClient({ url: apiUrl });
    const actual = await transcripts(databaseUrl, (session) => cowproxy.setLane('default', { session }));

    for (const [name, { replies, failure }] of Object.entries(actual)) {
      try {
        assert.ifError(expected[name].failure ?? failure);
        for (const [index, reply] of expected[name].replies.entries()) assert.deepStrictEqual(replies[index], reply);
        assert.equal(replies.length, expected[name].replies.length);
        const { writes } = await cowproxy.getSession(name);
        assert.ok(writes > 0, 'its session holds no write');
        report(true, `${name}: ${replies.length} replies are the same, and the session holds ${writes} row writes`);
      } catch (error) {
        report(false, `${name}: ${error.message}`);
      }
    }
  });
}
