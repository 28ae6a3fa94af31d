import type { CopyStmt } from 'libpg-query';
import { overlay } from '../../contract/names.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { identifiers } from '../../quote.js';
import type { Context } from '../scope/context.js';
import { TOP_LEVEL } from '../scope/range.js';
import { names } from '../syntax/nodes.js';
import { columnNamed } from '../writes/assignments.js';
import { mayInsertSet } from '../writes/sets.js';

export function rewriteCopy(context: Context, statement: CopyStmt): void {
  const { relation: table, is_from: isImport, attlist } = statement;
  if (statement.is_program || (statement.filename && !isImport)) {
    unsupported('COPY to a file or through a program on the server', 'Use STDIN and STDOUT, as \\copy does.');
  }
  context.visit([statement.query, statement.whereClause], TOP_LEVEL);
  context.command = undefined;
  const relation = table && (isImport ? context.writable(table, { kind: 'INSERT' }) : context.readable(table));
  if (!relation) return;

  if (relation.kind === 'view' && !(isImport && relation.triggered.includes('INSERT'))) {
    invalid('42809', `cannot copy ${isImport ? 'to' : 'from'} view "${relation.name}"`);
  }
  if (relation.kind === 'table' && relation.partitioned && !isImport) {
    invalid('42809', `cannot copy from partitioned table "${relation.name}"`, {
      hint: 'Try the COPY (SELECT ...) TO variant.',
    });
  }
  const columns = attlist
    ? names(attlist).map((name) => columnNamed(context, relation, name, undefined))
    : relation.columns.filter(({ generated }) => !generated);
  const generated = columns.find((column) => column.generated);
  if (generated) {
    invalid('42P10', `column "${generated.name}" is a generated column`, {
      detail: 'Generated columns cannot be used in COPY.',
    });
  }
  const name = context.spanOf(table);
  const list = identifiers(columns.map((column) => column.name));
  const view = overlay(relation, isImport && mayInsertSet(context, relation) ? 'copy' : 'view');
  context.source.replace(
    { from: name.from, to: attlist ? context.tokens.after(name.to) : name.to },
    isImport ? `${view} (${list})` : `(SELECT ${list} FROM ${view})`,
  );
}
