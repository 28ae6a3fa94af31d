import type { TruncateStmt } from 'libpg-query';
import type { OverlaidTable } from '../../contract/catalog.js';
import { overlay } from '../../contract/names.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { identifier, literal } from '../../quote.js';
import { replaceWithBlock } from '../scope/block.js';
import type { Context } from '../scope/context.js';
import { each } from '../syntax/nodes.js';

export function rewriteTruncate(context: Context, { relations, behavior, restart_seqs }: TruncateStmt): void {
  const tables = new Set<OverlaidTable>();
  const temporary: string[] = [];
  const add = (name: Parameters<Context['writable']>[0]): void => {
    const relation = context.writable(name, { kind: 'TRUNCATE' });
    if (relation?.kind === 'view') invalid('42809', `"${relation.name}" is not a table`);
    if (relation) tables.add(relation);
    else temporary.push(`pg_temp.${identifier(name.relname ?? '')}`);
  };
  for (const name of each(relations, 'RangeVar')) add(name);
  if (tables.size === 0) return;

  const notices: string[] = [];
  // The loop also meets the tables that it adds.
  for (const table of tables) {
    if (restart_seqs && table.ownsSequences) {
      unsupported(
        'run TRUNCATE … RESTART IDENTITY',
        "Sessions draw from production's sequences. Leave the clause out.",
      );
    }
    if (table.hasTruncateTriggers) unsupported(`fire the TRUNCATE triggers of "${table.name}"`, 'Use DELETE.');
    for (const { schema, name } of table.referencedBy) {
      if ([...tables].some((other) => other.schema === schema && other.name === name)) continue;
      if (behavior !== 'DROP_CASCADE') {
        invalid('0A000', 'cannot truncate a table referenced in a foreign key constraint', {
          detail: `Table "${name}" references "${table.name}".`,
          hint: `Truncate table "${name}" at the same time, or use TRUNCATE ... CASCADE.`,
        });
      }
      add({ schemaname: schema, relname: name, inh: true });
      notices.push(`RAISE NOTICE USING MESSAGE = ${literal(`truncate cascades to table "${name}"`)}`);
    }
  }
  replaceWithBlock(context, 'TRUNCATE TABLE', [
    ...notices,
    ...[...tables].map((table) => `PERFORM ${overlay(table, 'truncate')}()`),
    ...temporary.map((name) => `TRUNCATE ${name}`),
  ]);
}
