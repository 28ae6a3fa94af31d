// What the names of a table's columns say about them.

import { follows, snakeCase, TABLES_BY_WORD } from '../conventions.js';

interface Named {
  readonly name: string;
}

/** The column that a person knows a row by. */
export function titleColumn<Column extends Named>(columns: readonly Column[]): Column | undefined {
  return columns.find(({ name }) => follows('title', name));
}

/** For `subject_id`, the column `subject_type`. For `record_id`, a `table_name` will do too. */
export function typeColumnOf<Column extends Named>(reference: string, columns: readonly Column[]): Column | undefined {
  if (!follows('reference', reference)) return undefined;
  const stem = snakeCase(reference).replace(/id$/, '');
  return columns.find(({ name }) => {
    const own = snakeCase(name);
    const isPartner = own.startsWith(stem) || (own === 'table_name' && /^(record|row|object|entity)_$/.test(stem));
    return isPartner && follows('referenceType', name);
  });
}

/** Whether a name such as `parent_issue` or `Issue` stands for the table. */
export function namesTable(name: string, table: string, columnsOfTable: readonly Named[]): boolean {
  const [stem, noun] = [singular(name).replace(/_(from|to|by|of)$/, ''), singular(table)];
  if (`_${stem}`.endsWith(`_${noun}`) || stem.replaceAll('_', '') === noun.replaceAll('_', '')) return true;
  // `category` may mean issue_categories, but `user` does not mean team_users, which has a user_id itself.
  if (noun.endsWith(`_${stem}`)) return !columnsOfTable.some((column) => snakeCase(column.name) === `${stem}_id`);
  const word = stem.split('_').at(-1) ?? '';
  return TABLES_BY_WORD.some(([words, tables]) => words.test(word) && tables.test(noun));
}

/** Whether a reference such as `assignee_id` points at a person. */
export function namesPerson(name: string): boolean {
  return follows('actor', name) || follows('lastEditor', name) || namesTable(stemOf(name), 'users', []);
}

/** `issue` for `issue_id`. */
export function stemOf(reference: string): string {
  return snakeCase(reference).replace(/_ids?$/, '');
}

/** `number` for `invoice_number` in the table `invoices`. */
export function withoutTableName(name: string, table: string): string {
  const [own, prefix] = [snakeCase(name), `${singular(table)}_`];
  return own.startsWith(prefix) ? own.slice(prefix.length) : own;
}

export function singular(name: string): string {
  return snakeCase(name)
    .replace(/ies$/, 'y')
    .replace(/(ss|tus|x|ch|sh)es$/, '$1')
    .replace(/(?<!s|tu)s$/, '');
}
