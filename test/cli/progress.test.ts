import { afterEach, expect, test, vi } from 'vitest';
import { showProgress } from '../../src/cli/evaluation/progress.js';

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test('the time left goes by the trials alone, and allows for those that run side by side', () => {
  vi.useFakeTimers();
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  const progress = showProgress('run', 2);
  const finish = (done, seconds) => {
    vi.advanceTimersByTime(seconds * 1000);
    progress.onTrial(
      { workflow: 'w', agent: 'a', trial: done, outcome: 'passed', overall: 1, problem: null },
      done,
      21,
    );
  };
  finish(1, 1);
  vi.advanceTimersByTime(3_600_000);
  progress.onTrialsBegin();
  finish(2, 60);
  finish(3, 0);
  finish(19, 480);
  finish(21, 60);
  expect(printed.mock.calls.map(([line]) => /\[(.*)]/.exec(line)[1])).toEqual([
    '1/21',
    '2/21, 9 min left',
    '3/21, 9 min left',
    '19/21, 60 s left',
    '21/21',
  ]);
});
