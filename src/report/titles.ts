// Rows by their titles, and references by what they point at.

import type { Title } from '../recording/title.js';
import type { Fields, Value } from '../scoring/index.js';
import { stemOf } from '../scoring/rows/column-names.js';
import { tableName } from '../scoring/rows/shapes.js';
import { describeKey, shorten } from '../scoring/wording.js';
import { type Content, type Html, html } from './html.js';

const SHOWN_LENGTH = 80;
const SHOWN_KEY_LENGTH = 12;

/** The titles that one session knows. Two sessions may give one key to different new rows, so each has its own. */
export class Titles {
  private readonly byPlace: ReadonlyMap<string, Title>;

  constructor(titles: readonly Title[] = []) {
    this.byPlace = new Map(titles.map((title) => [JSON.stringify([title.table, title.column, title.value]), title]));
  }

  private find(table: string, column: string, value: Value): Title | undefined {
    return this.byPlace.get(JSON.stringify([table, column, value]));
  }

  /** The key stays beside the title, since two rows may have one title. */
  reference(table: string, column: string, value: Value): Html | undefined {
    const found = this.find(table, column, value);
    if (!found) return undefined;
    return html`${shorten(found.title, SHOWN_LENGTH)} <small class="key" title="${column} = ${value}">#${shorten(found.value, SHOWN_KEY_LENGTH)}</small>`;
  }

  /** The title of the row itself. */
  ofRow(table: string, key: Fields): string | undefined {
    const [only, ...others] = Object.entries(key);
    const found = only && others.length === 0 ? this.find(table, ...only) : undefined;
    return found && tableName({ schema: found.source[0], table: found.source[1] }) === table ? found.title : undefined;
  }

  /** The key of a link reads "issue: Login fails, label: bug". */
  key(table: string, key: Fields): Content {
    const isOwn = this.ofRow(table, key) !== undefined;
    return Object.entries(key).map(([column, value], n) => {
      const reference = isOwn ? undefined : this.reference(table, column, value);
      const part = reference
        ? html`${referenceName(column)}: ${reference}`
        : html`<code class="muted">${describeKey({ [column]: value })}</code>`;
      return [n > 0 && ', ', part];
    });
  }
}

/** "assigned to" for `assigned_to_id`. */
export function referenceName(column: string): string {
  return stemOf(column).replaceAll('_', ' ');
}
