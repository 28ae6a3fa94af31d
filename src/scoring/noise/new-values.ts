// What one session's new rows drew, and where that turns up again inside a text.

import { append, entryOf } from '../../collections.js';
import { follows, snakeCase } from '../conventions.js';
import { UNMISTAKABLE_KEY_LENGTH } from '../pairing/references.js';
import { DIGEST, isRandomSecret } from '../privacy/digests.js';
import type { Change } from '../rows/changes.js';
import { namesTable, stemOf } from '../rows/column-names.js';
import type { ScoredColumn } from '../rows/tables.js';

/** A digest, a uuid, or a run of the characters that keys are made of. A hyphen or an underscore ends a number. */
const TOKEN = new RegExp(`(${DIGEST.source}|[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}|[a-z\\d]+)`, 'i');
/** After `/`, `#` or `=`, a key this long is no other row's by chance. */
const TELLING_DIGITS = 4;

/** A column of a new row. */
export interface Source {
  readonly row: Change;
  readonly column: ScoredColumn;
}

export interface Piece {
  readonly text: string;
  /** What it may have been taken from. */
  readonly sources: readonly Source[];
}

export class NewValues {
  private readonly sources = new Map<string, Source[]>();
  /** The long values that `TOKEN` would cut up. */
  private readonly cutUp = new Map<number, Set<string>>();

  constructor(changes: readonly Change[], isDrawn: (row: Change, column: ScoredColumn) => boolean) {
    for (const row of changes.filter(({ kind }) => kind === 'insert')) {
      for (const column of row.table.columns) {
        const text = row.image[column.index]?.text;
        if (!text || !(column === row.table.generatedKey || isDrawn(row, column))) continue;
        append(this.sources, text, { row, column });
        if (text.length >= UNMISTAKABLE_KEY_LENGTH && text.match(TOKEN)?.[0] !== text)
          entryOf(this.cutUp, text.length, () => new Set()).add(text);
      }
    }
  }

  holders(text: string): readonly Source[] {
    return this.sources.get(text) ?? [];
  }

  /** Cuts a value of the row into pieces. `name` is that of its column, or of its place in JSON. */
  split(row: Change, name: string, text: string): Piece[] {
    const pieces: Piece[] = [];
    const parts = this.tokenize(text);
    for (const [n, part] of parts.entries()) {
      const sources = n % 2 === 1 ? this.sourcesOf(row, name, parts, n) : [];
      const last = pieces.at(-1);
      const isFixed = sources.length === 0 && !isRandomSecret(part);
      if (isFixed && last && last.sources.length === 0 && !isRandomSecret(last.text))
        pieces[pieces.length - 1] = { text: last.text + part, sources };
      else pieces.push({ text: part, sources });
    }
    return pieces;
  }

  /** Tokens stand at the odd places. */
  private tokenize(text: string): string[] {
    for (const [length, values] of this.cutUp) {
      for (let at = 0; at + length <= text.length; at++) {
        const value = text.slice(at, at + length);
        if (values.has(value))
          return [...text.slice(0, at).split(TOKEN), value, ...this.tokenize(text.slice(at + length))];
      }
    }
    return text.split(TOKEN);
  }

  private sourcesOf(row: Change, name: string, parts: readonly string[], n: number): Source[] {
    const [word = '', gap = '', token = ''] = [parts[n - 2], parts[n - 1], parts[n]];
    if (token.length >= UNMISTAKABLE_KEY_LENGTH) return [...this.holders(token)];
    // Serial keys overlap with each other and with any small number, so something must say what is meant.
    const noun = /^id$/i.test(word) ? parts.slice(Math.max(0, n - 4), n - 2).join('') : word;
    const isDerived = follows('derived', name);
    return this.holders(token).filter(({ row: holder, column }) => {
      if (holder === row && isDerived) return true;
      if (column !== holder.table.generatedKey) return false;
      const [, table] = holder.table.path;
      const names = (each: string): boolean => each !== '' && namesTable(stemOf(each), table, holder.table.columns);
      if (/(^|_)ids?$/.test(snakeCase(name)) && names(name)) return true;
      if (/[/#=:]\W{0,2}$/.test(gap) && names(noun)) return true;
      return isDerived && token.length >= TELLING_DIGITS && /[/#=]$/.test(gap);
    });
  }
}
