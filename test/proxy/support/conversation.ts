// A conversation is a nested list of messages. A string among them says to wait for a reply of each of its types.
import { expect } from 'vitest';
import { createDatabase, using } from '../../support/database.js';
import { body, createStage, fresh, NOTES } from './proxy.js';
import { bind, execute, query, WireClient } from './wire-client.js';

export const READ = 'SELECT body FROM notes ORDER BY id';
export const simple = (...texts) => texts.map((text) => [query(text), 'Z']);
export const runNamed = (statement, values = []) => [bind({ statement, values }), execute()];

const RESTORE = `
  DELETE FROM notes; INSERT INTO notes VALUES (1, 'base');
  DELETE FROM archive.notes; INSERT INTO archive.notes VALUES (1, 'archived')`;

/** Returns the replies, less what differs between any two databases. */
export async function hold(url, parameters, conversation) {
  const client = await WireClient.connect(url, parameters);
  const replies = [];
  let unsent = [];
  for (const item of conversation.flat(5)) {
    if (typeof item !== 'string') {
      unsent.push(item);
      continue;
    }
    client.send(unsent);
    unsent = [];
    for (const type of item) replies.push(...(await client.until(type)));
  }
  client.end();
  // A ParameterStatus may come at any time, so only what is known by each ReadyForQuery counts.
  const reported = new Map(client.greeting.filter(({ type }) => type === 'S').map(({ body }) => body.split('\0')));
  return replies.flatMap(({ type, body, fields }) => {
    if (type === 'S') reported.set(...body.split('\0'));
    if (type === 'Z') return `Z ${body} ${reported.get('client_encoding')}`;
    if (fields) return `${type} ${fields.C} ${fields.P ?? ''}`;
    return type === 'S' ? [] : `${type} ${type === 'T' ? body.replace(/(id|body|memo)\0.{4}/gs, '$1') : body}`;
  });
}

/** Two databases that start alike: a plain one, and one behind a proxy that passes unbound connections. */
export async function createPair() {
  const [stage, plain] = await Promise.all([createStage(), createDatabase(NOTES)]);
  const { url } = await stage.proxy({ unbound: 'pass' });
  const restore = () =>
    Promise.all([stage.upstream, plain.url].map((database) => using(database, {}, (client) => client.query(RESTORE))));

  async function expectSame(parameters, conversation) {
    await restore();
    const contents = 'SELECT * FROM public.notes UNION ALL SELECT * FROM archive.notes ORDER BY 1, 2';
    const whole = [conversation, simple('ROLLBACK', contents)];
    expect(await hold(url, parameters, whole)).toEqual(await hold(plain.url, {}, whole));
  }

  return {
    url,
    plainUrl: plain.url,
    restore,
    expectSameInProduction: (conversation) => expectSame({}, conversation),
    async expectSameInSession(conversation) {
      await expectSame({ 'cow.session': fresh() }, conversation);
      expect(await using(stage.upstream, {}, body)).toBe('base');
    },
    stop: () => Promise.all([stage.stop(), plain.drop()]),
  };
}
