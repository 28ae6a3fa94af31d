import { expect, test } from 'vitest';
import { withoutPreamble } from '../../src/eval/truths/preamble.js';
import { shape } from '../scoring/recordings.js';

const users = shape('users', { id: 'integer', name: 'text', seen: 'text' });
const tokens = shape('tokens', { id: 'integer', used: 'text' });

/** Each write is at the second of its position, and the task starts at `start`. */
function taskOf(start, ...rows) {
  const writes = rows.map(([shape, before, after], n) => ({
    shape,
    before,
    after,
    writtenAt: new Date(n * 1000).toISOString(),
  }));
  return withoutPreamble({ writes }, start * 1000).writes.map(({ before, after }) => [before, after]);
}

test('a row that signing in made is left out, with all that happens to it later', () => {
  const login = [tokens, null, ['1', 'a']];
  const later = [
    [tokens, ['1', 'a'], ['1', 'b']],
    [tokens, null, ['2', 'asked for']],
    [tokens, ['1', 'b'], null],
  ];
  expect(taskOf(1, login, ...later)).toEqual([[null, ['2', 'asked for']]]);
  expect(taskOf(0, login, ...later)).toHaveLength(4);
});

test('a row that signing in changed is changed by the task from what production has', () => {
  expect(
    taskOf(
      2,
      [users, ['1', 'Ann', null], ['1', 'Ann', 'noon']],
      [users, ['1', 'Ann', 'noon'], ['1', 'Ann', 'one']],
      [users, ['1', 'Ann', 'one'], ['1', 'Anna', 'one']],
      [users, ['1', 'Anna', 'one'], null],
    ),
  ).toEqual([
    [
      ['1', 'Ann', null],
      ['1', 'Anna', null],
    ],
    [['1', 'Anna', null], null],
  ]);
});
