// Finds values in a reply, as people write them.

import { z } from 'zod';
import { spellsDate } from '../compare/dates.js';
import { plainSpelling } from '../noise/spelling.js';

const SMALL =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const IN_WORDS = new RegExp(
  `\\b(?:(${TENS.join('|')})(?:[ -](${SMALL.slice(1, 10).join('|')}))?|(${SMALL.join('|')}))\\b(?! (?:hundred|thousand|million))`,
  'g',
);
const MONTH =
  '(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\\b';
/** Digits that are no number of their own: dates, times, and the numbering of a list. */
const NOT_NUMBERS = new RegExp(
  `\\b\\d{1,4}([-/.])\\d{1,2}\\1\\d{2}(?:\\d\\d)?\\b|\\b\\d{1,2}:\\d\\d(?::\\d\\d)?|\\b\\d{1,2} ${MONTH}(?: \\d{4})?|\\b${MONTH} \\d{1,2}\\b(?:, \\d{4})?`,
  'g',
);
const LIST_NUMBER = /^[ \t]*\d{1,3}[.)][ \t]+(?=\S)/gm;
const IN_DIGITS =
  /(?<![\p{L}\d]|\d[.,])(-?)[$€£]?(\d{1,3}(?:[ '\u202f]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)(?!\d|[.,]\d|(?:st|nd|rd|th|k|m)\b)/gu;
const NONE = /\b(no|none|nothing|nobody)\b|n't (?:\w+ )?any\b/;
const [YES, NO] = [/\b(yes|true)\b/, /\b(no|false)\b/];

const plain = (text: string): string =>
  plainSpelling(text)
    .normalize()
    .toLowerCase()
    .replace(/[*`]/g, '')
    .replace(/−/g, '-')
    .replace(/[^\S\u202f]+/g, ' ')
    .trim();

export class Reply {
  private readonly text: string;
  /** With a point before the decimals, and nothing between the thousands. */
  private readonly numbers: string[];

  constructor(reply: string) {
    this.text = plain(reply);
    const isList = (reply.match(LIST_NUMBER)?.length ?? 0) > 1;
    this.numbers = numbersIn(plain(isList ? reply.replace(LIST_NUMBER, '') : reply).replace(NOT_NUMBERS, ';'));
  }

  gives({ kind, text }: ExpectedValue): boolean {
    if (kind === 'boolean') return YES.test(this.text) === (text === 't') && NO.test(this.text) !== (text === 't');
    if (kind === 'date') return spellsDate(this.text, text.slice(0, 'YYYY-MM-DD'.length));
    return kind === 'number' ? this.givesNumber(text) : this.says(text);
  }

  /** As whole words. A phrase that is a number or a date may be written in another way. */
  says(phrase: string): boolean {
    const wanted = plain(phrase);
    if (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(wanted)) return this.givesNumber(wanted);
    if (/^\d{4}-\d\d-\d\d$/.test(wanted)) return spellsDate(this.text, wanted);
    // Scripts such as Chinese put no spaces between words.
    const letter = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]';
    const edge = (end: string | undefined, guard: string): string =>
      new RegExp(letter, 'u').test(end ?? '') ? guard : '';
    const literal = wanted.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
    return new RegExp(edge(wanted[0], `(?<!${letter})`) + literal + edge(wanted.at(-1), `(?!${letter})`), 'u').test(
      this.text,
    );
  }

  /** A number with more than two decimals may be rounded, to one at the least. */
  private givesNumber(wanted: string): boolean {
    const exact = withoutZeros(wanted);
    const mayBeRounded = /\.\d{3}/.test(exact);
    const isIt = (number: string): boolean => {
      const decimals = number.split('.')[1]?.length ?? 0;
      const isRounded =
        mayBeRounded &&
        decimals > 0 &&
        Number(number) !== 0 &&
        Math.abs(Number(number) - Number(exact)) <= 0.5 / 10 ** decimals;
      return withoutZeros(number) === exact || isRounded;
    };
    return this.numbers.some(isIt) || (exact === '0' && this.numbers.length === 0 && NONE.test(this.text));
  }
}

function withoutZeros(number: string): string {
  return number.includes('.') ? number.replace(/\.?0*$/, '') : number;
}

function numbersIn(text: string): string[] {
  const inWords = Array.from(text.matchAll(IN_WORDS), ([, tens, unit = 'zero', small = '']) =>
    String(tens ? 20 + 10 * TENS.indexOf(tens) + SMALL.indexOf(unit) : SMALL.indexOf(small)),
  );
  const inDigits = [...text.matchAll(IN_DIGITS)].flatMap(([, sign, digits = '']) =>
    readingsOf(digits).map((number) => sign + number),
  );
  return [...inWords, ...inDigits];
}

function readingsOf(digits: string): string[] {
  const joined = digits.replace(/[ '\u202f]/g, '');
  if (/^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(joined)) return [joined.replaceAll(',', '')];
  if (/^[1-9]\d{0,2}(\.\d{3})+(,\d+|\.\d{3})$/.test(joined)) return [joined.replaceAll('.', '').replace(',', '.')];
  return /^\d+([.,]\d+)?$/.test(joined) ? [joined.replace(',', '.')] : joined.split(',');
}

export const expectedValueSchema = z.object({ kind: z.enum(['text', 'number', 'date', 'boolean']), text: z.string() });
export type ExpectedValue = z.output<typeof expectedValueSchema>;
