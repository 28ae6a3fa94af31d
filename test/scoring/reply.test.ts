import { expect, test } from 'vitest';
import { Reply } from '../../src/scoring/answers/reply.js';

test.each([
  [
    'number',
    '3',
    ['There are 3.', 'Three bugs', '**3**', 'issue #3,', '3.0'],
    [
      '31',
      '3.5',
      '-3',
      '13 bugs',
      'twenty-three',
      'on 2030-03-03',
      'by 3 May',
      'at 3:15',
      'v3',
      '1. a\n2. b\n3. c',
      '',
    ],
  ],
  ['number', '1234.50', ['$1,234.50', '1234.5', '1.234,50 €', '1 234,50'], ['1,234', '234.50', '1234.55']],
  ['number', '3.3333333', ['3.33', 'about 3.3'], ['3', '3.4']],
  ['number', '0', ['There are none.', 'zero', "I didn't find any"], ['No, there are 2', '10', '0.5']],
  ['date', '2035-04-05', ['5 April 2035', 'Apr 5th', '2035-04-05', '04/05/2035'], ['15 April 2035', '5 April 2036']],
  ['boolean', 't', ['Yes, it is.'], ['No.', 'Yes and no', 'Eyes']],
  ['text', "Ann's  list", ['It is ann’s\nlist.'], ["Joann's list", "Ann's lists"]],
  ['text', 'a.b (c)', ['a.b (c)'], ['axb (c)']],
  ['text', '東京', ['答えは東京です'], ['京都']],
])('the %s %s is found as people write it, and nowhere else', (kind, text, right, wrong) => {
  expect([...right, ...wrong].filter((reply) => new Reply(reply).gives({ kind, text }))).toEqual(right);
});
