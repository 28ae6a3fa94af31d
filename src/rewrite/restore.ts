// Puts the app's own names back into what the server says about the overlay.

import type { Catalog, Relation } from '../contract/catalog.js';
import { OVERLAY_SCHEMA, OWN_SCHEMAS, stem } from '../contract/names.js';

/** The fields of an ErrorResponse or NoticeResponse, by their one-letter codes. */
export type ErrorFields = Readonly<Record<string, string>>;

const READ_ONLY_TRANSACTION = '25006';
const OWN_SCHEMA = new RegExp(OWN_SCHEMAS);
const OWN_QUALIFIER = /\bcow_(overlay|twins_\d+)\./g;
const OWN_FRAME = /cow_overlay|\bcow\.|cow\$|\$\d+_[a-z_]+\d*"?\(/;

/** From cow.require_layout(), from a table's `base` function, whose columns are gone, or about a view that was dropped. */
export function isOverlayStale({ C, M = '', W = '' }: ErrorFields): boolean {
  if (C === '42P01' && M.includes(`"${OVERLAY_SCHEMA}.`)) return true;
  return C === '40001' ? W.includes('cow.require_layout(') : C !== '42501' && /\$\d+_base" during inlining/.test(W);
}

/** A table's guard fails by calling a built-in function in the wrong way: see cow.add_guard(). */
export function explainGuardError(fields: ErrorFields): ErrorFields {
  if (fields.R !== 'suppress_redundant_updates_trigger') return fields;
  return {
    ...fields,
    C: '0A000',
    M: "cannot write to production's table in a cowproxy session",
    H: 'The statement reached the table by a way that cowproxy cannot rewrite. Run "cowproxy doctor".',
  };
}

/** `command` is what the client wrote, if the rewriter made another command of it. */
export function restoreError(fields: ErrorFields, catalog: Catalog, command?: string): ErrorFields {
  if (command && fields.C === READ_ONLY_TRANSACTION && fields.M && !fields.W) {
    return { ...fields, M: fields.M.replace(/\b(?:INSERT|UPDATE)\b/, command.replace(/ 0$/, '')) };
  }
  if (!Object.values(fields).some((text) => /cow|\$\d/.test(text))) return fields;
  const restored: Record<string, string> = { ...fields };
  for (const code of ['M', 'D', 'H', 't', 'c', 'n', 'W']) {
    const text = code === 'W' ? withoutOwnFrames(fields.W) : fields[code];
    if (text) restored[code] = restoreNames(text, catalog);
    else delete restored[code];
  }
  if (OWN_SCHEMA.test(fields.s ?? '')) {
    // Two transactions raced for a unique value, and the index on the changes table settled it.
    restored.s = mentioned(fields.t ?? '', catalog)[0]?.schema ?? '';
    if (restored.D) restored.D = restored.D.replace(SESSION_IN_KEY, '($1)=(');
  }
  if (fields.C === '44000' && restored.D) restored.D = withoutHiddenColumns(restored.D, catalog);
  if (fields.q && OWN_FRAME.test(fields.q)) {
    delete restored.q;
    delete restored.p;
  }
  return restored;
}

const SESSION_IN_KEY =
  /\((?:"cow\$session"|cow\.session_range\("cow\$session"\)), (.*?)\)=\((?:[0-9a-f-]{36}|\[[-\d,]+\]), /g;

/** A view's CHECK OPTION prints the whole row of the view beneath it. */
function withoutHiddenColumns(detail: string, catalog: Catalog): string {
  const [, shown = '', oid] = /^(.*), [^,]+, \(\d+,\d+\), \d+, \d+, (\d+), .*\)\.$/s.exec(detail) ?? [];
  const table = catalog.byOid.get(Number(oid));
  return table?.kind === 'table' ? `${shown.split(', ').slice(0, -table.keyCount).join(', ')}).` : detail;
}

function mentioned(text: string, catalog: Catalog): Relation[] {
  return [...text.matchAll(/\$(\d+)/g)]
    .flatMap(([, oid]) => catalog.byOid.get(Number(oid)) ?? [])
    .filter((relation) => text.includes(stem(relation)));
}

function restoreNames(text: string, catalog: Catalog): string {
  let restored = text.replace(OWN_QUALIFIER, '');
  for (const relation of mentioned(text, catalog)) {
    const escaped = stem(relation).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    restored = restored.replace(
      new RegExp(`(?<=for )(?:view|function) (?=${escaped})`),
      relation.kind === 'view' ? 'view ' : 'table ',
    );
    restored = restored.replace(new RegExp(`${escaped}(?:_[a-z0-9_]+)?`), () => relation.name);
  }
  return restored;
}

function withoutOwnFrames(context: string | undefined): string | undefined {
  // COPY has read on by the time that a batch of its rows is stored.
  const isBatched = context?.includes('_write_set');
  return (isBatched ? context?.replace(/^(COPY [^\n]*_copy), line \d+.*/ms, '$1') : context)
    ?.split(/\n(?=PL\/pgSQL |SQL (?:statement|function|expression) |COPY )/)
    .filter((frame) => !OWN_FRAME.test(frame))
    .join('\n');
}

export interface ColumnOrigin {
  readonly tableOid: number;
  readonly attnum: number;
}

/** Drivers look a result column's table up by these two numbers. */
export function restoreColumn(tableOid: number, attnum: number, catalog: Catalog): ColumnOrigin | undefined {
  const relation = catalog.byViewOid.get(tableOid);
  const column = relation?.columns[attnum - 1];
  if (!relation || !column) return undefined;
  return { tableOid: relation.oid, attnum: column.number };
}
