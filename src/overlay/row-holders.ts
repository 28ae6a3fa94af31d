import { type Queryable, readSql } from '../postgres/index.js';
import type { Model } from './model.js';
import { unitKey } from './unit.js';

/**
 * A changes table that still has a column of another table's row type keeps that table from being rewritten. So it
 * counts as blocking its own table too, and the event trigger drops it when the app drops or retypes the column.
 */
export async function noteRowHolders(db: Queryable, { relations }: Model): Promise<void> {
  const { rows } = await db.query<{ oid: number }>(readSql('catalog/row-holders.sql'), [[...relations.keys()]]);
  for (const table of rows.flatMap(({ oid }) => relations.get(oid) ?? [])) {
    await db.query(
      'UPDATE cow.units SET blocked_relations = blocked_relations || $2::text[] WHERE key = $1 AND NOT blocked_relations @> $2',
      [unitKey('storage', table), [table.name, (relations.get(table.root) ?? table).name]],
    );
  }
}
