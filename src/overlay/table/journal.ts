// A row as the journal holds it: text, in the order of the root's columns, whatever the client's settings are.

import { identifier, literal } from '../../quote.js';
import type { Unit } from '../unit.js';
import type { Layout } from './layout.js';

const SAME_TEXT_EVERYWHERE = /^(smallint|integer|bigint|numeric|boolean|text|character( varying)?|uuid|jsonb?)(\[\])?$/;
const CANONICAL_TEXT =
  'SET DateStyle = ISO SET TimeZone = UTC SET IntervalStyle = postgres SET extra_float_digits = 1 SET bytea_output = hex';

export function addJournalFunction(unit: Unit, layout: Layout): void {
  const { columns } = layout.root;
  const texts = `ARRAY[${columns.map(({ name }) => `$1.${identifier(name)}::text`).join(', ')}]`;
  const canBeInlined = columns.every(
    ({ typeName, category }) => category === 'E' || SAME_TEXT_EVERYWHERE.test(typeName),
  );
  unit.function({
    name: layout.name('journal'),
    parameters: [layout.rowType],
    returns: 'text[]',
    ...(canBeInlined
      ? { language: 'sql', traits: 'STABLE', body: [`SELECT ${texts}`] }
      : { traits: `STABLE ${CANONICAL_TEXT}`, body: [`RETURN ${texts};`] }),
  });
}

/** Two expressions: cow$old and cow$new, as far as cow$command has them. */
export function journalRows(layout: Layout): string {
  const text = (row: string, absentOn: string): string =>
    `CASE WHEN cow$command <> ${literal(absentOn)} THEN ${layout.object('journal')}(${row}) END`;
  return `${text('cow$old', 'INSERT')}, ${text('cow$new', 'DELETE')}`;
}
