import { expect, test } from 'vitest';
import { calibrate } from '../../src/scoring/calibration/calibrate.js';
import { formatCalibration } from '../../src/scoring/calibration/rules-file.js';
import { parseRules, score } from '../../src/scoring/index.js';
import { close, insert, recording, shape } from './recordings.js';

const posts = shape('posts', { id: 'text', title: 'text', tags: 'text[]' });
const replies = shape('replies', { id: 'serial', post: 'text', body: 'text' });
const shares = shape('shares', { id: 'serial', post: 'text', code: 'integer' });
const tags = shape('tags', { id: 'serial', name: 'text' });

/** The same workflow, with the noise of run `n`. */
function run(n, { title = 'Hello', post = `p${n}`, code = 481_000 + 7919 * n } = {}) {
  return recording(
    `run-${n}`,
    insert(posts, { id: `p${n}`, title, tags: n % 2 ? '{a,b}' : '{b,a}' }),
    insert(replies, { id: n, post, body: 'First' }),
    insert(shares, { id: n, post: `p${n}`, code }),
  );
}

const learn = (runs, options = { isScripted: true }) => formatCalibration(calibrate(runs, options));

test('each kind of noise gets its narrowest rule, with evidence', () => {
  const text = learn([run(1), run(2), run(3)]);
  expect(parseRules(text)).toEqual({
    version: 1,
    generatedKeys: ['posts'],
    references: { 'replies.post': 'posts', 'shares.post': 'posts' },
    compare: { 'posts.tags': 'unordered', 'shares.code': { matches: expect.any(String) } },
  });
  expect(text).toMatch(/# It differs in every row: .*488919.* in run-1 and .*496838.* in run-2\.\n +shares\.code/);
});

test('the rules accept another correct run and still catch wrong ones', () => {
  const rules = parseRules(learn([run(1), run(2)]));
  const passes = (changes) => score(run(4, changes), run(1), { rules }).pass;
  expect([{}, { title: 'Goodbye' }, { post: 'older' }, { code: null }].map(passes)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test('a table that one recording wrote and the other did not is never ignored', () => {
  const text = learn([recording('a', close(1), insert(tags, { id: 1, name: 'bug' })), recording('b', close(1))]);
  expect(parseRules(text)).toEqual({ version: 1 });
  expect(text).toContain('WARNING');
});

test('a value that the prompt gives is not learned as noise', () => {
  const rules = parseRules(learn([run(1), run(2)], { isScripted: true, prompt: 'Share it with the code 488919' }));
  expect(rules.compare).toEqual({ 'posts.tags': 'unordered' });
});

test('recordings that agree need no rule', () => {
  expect(calibrate([recording('a', close(1)), recording('b', close(1))]).proposals).toEqual([]);
});

test('recordings of different workflows get a warning', () => {
  expect(formatCalibration(calibrate([recording('a', close(1)), recording('b', close(2))]))).toContain('WARNING');
});

test('names and values stay inside the comments', () => {
  const odd = shape('a.b: *\nforbidden', { id: 'serial', '[x]': 'text[]', kept: 'text' });
  const runs = ['a', 'b'].map((name) =>
    recording(
      `${name}\rforbidden: [x]`,
      insert(odd, { id: 1, '[x]': name === 'a' ? '{"\n-",b}' : '{b,"\n-"}', kept: 'y' }),
    ),
  );
  const rules = parseRules(formatCalibration(calibrate(runs)));
  expect(Object.keys(rules)).toEqual(['version', 'compare']);
  expect(score(runs[0], runs[1], { rules }).pass).toBe(true);
});

test('one recording is not enough', () => {
  expect(() => calibrate([run(1)])).toThrow('two recordings or more');
});
