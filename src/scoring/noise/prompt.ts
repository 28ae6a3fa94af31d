// What the task says. A value that it gives is never noise.

import { createHash } from 'node:crypto';
import { spellsDate } from '../compare/dates.js';
import { instantOf } from '../compare/time.js';
import { snakeCase } from '../conventions.js';
import { secretDigest } from '../privacy/digests.js';

const HASHES = ['md5', 'sha1', 'sha256', 'sha512'];
const ORDER_WORDS =
  /\b(order(ed)?|position|rank|sort(ed)?|first|second|third|last|top|bottom|above|below|before|after|between)\b/i;
/** A shorter value turns up in a prompt by chance. */
const TELLING_LENGTH = 3;

export class Prompt {
  private readonly lowerCase: string;
  private hidden: Set<string> | undefined;

  constructor(private readonly text = '') {
    this.lowerCase = text.toLowerCase();
  }

  /** As a whole word or phrase. A secret counts too, and so does the unsalted hash of a word. */
  gives(value: string): boolean {
    if (this.text === '' || value === '') return false;
    this.hidden ??= hiddenFormsOf(this.text);
    if (this.hidden.has(value)) return true;
    const wanted = value.toLowerCase();
    const isInWord = (at: number): boolean => /[\p{L}\d]/u.test(this.lowerCase[at] ?? '');
    for (let at = this.lowerCase.indexOf(wanted); at >= 0; at = this.lowerCase.indexOf(wanted, at + 1)) {
      if (!isInWord(at - 1) && !isInWord(at + wanted.length)) return true;
    }
    return false;
  }

  /** A small number counts only if the prompt also speaks of its column. */
  givesNumber(value: string, column: string): boolean {
    const isNamed = (): boolean => this.gives(snakeCase(column).split('_').at(-1) ?? '');
    return this.gives(value) && (value.length >= TELLING_LENGTH || isNamed());
  }

  /** Of a date, its day. Of a time, its day and its minute, in whatever zone. */
  givesTime(value: string): boolean {
    if (/^\d{4}-\d\d-\d\d$/.test(value)) return spellsDate(this.text, value);
    const instant = new Date(instantOf(value));
    if (this.text === '' || Number.isNaN(instant.getTime())) return false;
    const [day = '', time = ''] = instant.toISOString().split('T');
    return this.gives(value) || (spellsDate(this.text, day) && this.text.includes(time.slice(2, 5)));
  }

  get speaksOfOrder(): boolean {
    return ORDER_WORDS.test(this.text);
  }
}

function hiddenFormsOf(text: string): Set<string> {
  const words = [/\S+/g, /[^\s"'`“”‘’(),;]+/g, /[\w+.$~-]+/g, /(?<=["'`“‘])[^"'`”’]+/g]
    .flatMap((word) => text.match(word) ?? [])
    .flatMap((word) => [word, word.replace(/[.,;:!?]+$/, '')]);
  const forms = new Set<string>();
  for (const word of new Set(words)) {
    forms.add(secretDigest(word));
    for (const hash of HASHES.map((name) => createHash(name).update(word).digest('hex')))
      forms.add(hash).add(secretDigest(hash));
  }
  return forms;
}
