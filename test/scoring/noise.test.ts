// Each kind of noise passes with no rule, and what only looks like it fails.
import { expect, test } from 'vitest';
import { score } from '../../src/scoring/index.js';
import { agent, insert, remove, START, shape, truth, update } from './recordings.js';

const NOW = Date.parse(START);
const LATER = '2030-05-06T15:00:07.000Z';
const stamp = (milliseconds) => new Date(milliseconds).toISOString().replace('T', ' ').replace('Z', '+00');
const later = (...writes) => ({ writes, at: LATER });

const posts = shape('posts', {
  id: 'serial',
  title: 'text',
  token: 'text',
  url: 'text',
  settings: 'text',
  weight: 'double precision',
  expires_at: 'timestamptz',
  deleted_at: 'timestamptz',
  updated_by_id: 'integer',
  owner_id: 'integer',
  lock_version: 'integer',
});
const links = shape(
  'post_tags',
  { id: 'serial', post_id: 'integer', tag_id: 'integer' },
  { references: { post_id: 'posts', tag_id: 'tags' } },
);
const journals = shape('journals', {
  id: 'serial',
  journalized_id: 'integer',
  journalized_type: 'text',
  notes: 'text',
});

const OLD = { id: 1, title: 'Old', lock_version: 0 };
const post = (id, fields = {}) => insert(posts, { id, title: 'Hello', ...fields });
const retitle = (fields = {}) => update(posts, OLD, { title: 'New', ...fields });
const journal = (notes) => insert(journals, { id: 5, journalized_id: 1, journalized_type: 'Post', notes });
const [TOKEN, OTHER_TOKEN] = ['9f86d081884c7d659a2feaa0c55ad015a3bf4f1b', '2c26b46b68ffc68ff99b453c1d30413413422d70'];
const DAY = 86_400_000;

test.each([
  ['a drawn token', post(7, { token: TOKEN }), post(8, { token: OTHER_TOKEN }), post(8, { token: 'changeme' })],
  [
    'a token that two rows share',
    [post(7, { token: TOKEN }), post(8, { title: 'Twin', token: TOKEN })],
    [post(9, { token: OTHER_TOKEN }), post(10, { title: 'Twin', token: OTHER_TOKEN })],
    [post(9, { token: OTHER_TOKEN }), post(10, { title: 'Twin', token: [...TOKEN].reverse().join('') })],
  ],
  [
    'a new key in a URL',
    post(107, { url: '/posts/107' }),
    post(108, { url: '/posts/108' }),
    post(108, { url: '/posts/1' }),
  ],
  [
    'JSON as text',
    post(7, { settings: '{"a":1,"b":2}' }),
    post(8, { settings: '{ "b": 2, "a": 1 }' }),
    post(8, { settings: '{"a":2,"b":1}' }),
  ],
  [
    'line ends and quotes',
    post(7, { title: "It's\nhere" }),
    post(8, { title: 'It’s\r\nhere' }),
    post(8, { title: "It's\nthere" }),
  ],
  ["a float's last digit", post(7, { weight: 0.3 }), post(8, { weight: 0.1 + 0.2 }), post(8, { weight: 0.31 })],
  [
    'an expiry',
    post(7, { expires_at: stamp(NOW + DAY + 1500) }),
    later(post(8, { expires_at: stamp(Date.parse(LATER) + DAY + 900) })),
    later(post(8, { expires_at: stamp(Date.parse(LATER) + 2 * DAY + 900) })),
  ],
  [
    'the last editor',
    retitle({ updated_by_id: 1 }),
    retitle({ updated_by_id: 2 }),
    retitle({ updated_by_id: 1, owner_id: 2 }),
  ],
  [
    'a counter of saves',
    retitle({ lock_version: 1 }),
    retitle({ lock_version: 2 }),
    retitle({ lock_version: 2, title: 'Newer' }),
  ],
  ['a history row', retitle(), [retitle(), journal('')], [retitle(), journal('My own remark')]],
  [
    'a row that was made and soft-deleted',
    retitle(),
    [retitle(), post(8), update(posts, { id: 8, title: 'Hello' }, { deleted_at: stamp(NOW) })],
    [retitle(), update(posts, { id: 2, title: 'Hello' }, { deleted_at: stamp(NOW) })],
  ],
  [
    'a link that was made again',
    retitle(),
    [retitle(), remove(links, { id: 1, post_id: 1, tag_id: 3 }), insert(links, { id: 9, post_id: 1, tag_id: 3 })],
    [retitle(), remove(links, { id: 1, post_id: 1, tag_id: 3 }), insert(links, { id: 9, post_id: 1, tag_id: 4 })],
  ],
])('%s', (_, wanted, right, lookAlike) => {
  expect([right, lookAlike].map((writes) => score(agent(writes), truth(wanted)).pass)).toEqual([true, false]);
});

test('what is forgiven is listed, and counts under `exact` or if the prompt gives it', () => {
  const sides = [agent(post(8, { token: OTHER_TOKEN })), truth(post(7, { token: TOKEN }))];
  expect(score(...sides).forgiven).toMatchObject([{ table: 'posts', column: 'token', rule: 'posts.token' }]);
  expect(score(...sides, { rules: { compare: { 'posts.token': 'exact' } } }).pass).toBe(false);
  expect(score(...sides, { prompt: `Use the token ${TOKEN}.` }).pass).toBe(false);
});

test.each([
  ['any', ['Hello there', 'Bye', null]],
  [{ contains: 'HELLO' }, ['Hello there']],
  [{ matches: '^B' }, ['Bye']],
  [{ oneOf: ['Bye', null] }, ['Bye', null]],
])('the comparison %j accepts just its values', (comparison, accepted) => {
  const rules = { compare: { 'posts.title': comparison } };
  const passes = (title) => score(agent(post(8, { title })), truth(post(7)), { rules }).pass;
  expect(['Hello there', 'Bye', null].filter(passes)).toEqual(accepted);
});

test.each([
  ['as far from its day', '2030-05-09', 'It is due tomorrow.', true],
  ['a day further', '2030-05-10', 'It is due tomorrow.', false],
  ['moved although the prompt spells it', '2030-05-09', 'It is due on 7 May 2030.', false],
])('a date that is %s', (_, due, prompt, isUndecided) => {
  const tasks = shape('tasks', { id: 'serial', due: 'date' });
  const late = agent({ writes: [update(tasks, { id: 1 }, { due })], at: '2030-05-08T12:00:00.000Z' });
  const { pass, undecided } = score(late, truth(update(tasks, { id: 1 }, { due: '2030-05-07' })), { prompt });
  expect([pass, undecided !== undefined]).toEqual([false, isUndecided]);
});
