import { overlay, partName, VERSION } from '../../../contract/names.js';
import { literal } from '../../../quote.js';
import type { RelationModel } from '../../catalog/model.js';
import { evaluate, type Lines, type Unit, when } from '../unit.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION, TRANSACTION } from './layout.js';
import { definerTraits, type TablePlan } from './table-plan.js';

/** Keys are positional, because their names are taken by columns. */
export function lockParameters({ keys }: Layout): string[] {
  return [...keys.map(({ type }) => type), 'cow$seen timestamptz', 'cow$strength text', 'cow$wait text'];
}

export function positionalKeys(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `$${index + 1}`);
}

/** What a writer holds, and LOCK TABLE and TRUNCATE wait for. It comes before any row's lock, as in PostgreSQL. */
export function shareTable({ root }: RelationModel): string {
  return `pg_advisory_xact_lock_shared(cow.session_lock_key(cow$token, ${root}))`;
}

export const IS_READ_COMMITTED = "starts_with(current_setting('transaction_isolation'), 'read')";

export function hashOfKey({ keys, table }: Layout, values: readonly string[]): string {
  const hashed = keys.map(({ hashable, collate }, index) => `${values[index]}${hashable ? '' : '::text'}${collate}`);
  return `hash_record_extended(ROW(${hashed.join(', ')}), cow.session_lock_key(cow$token, ${table.oid}))`;
}

/** Locks a row that may have no tuple in the changes table, at cow$strength. */
export function lockKey(layout: Layout, values: readonly string[]): string {
  return evaluate(`cow.lock_row(${hashOfKey(layout, values)}, cow$strength)`);
}

/** Notes that cow$old lives on elsewhere, although its key gets a tombstone. */
export function markRekeyed(layout: Layout): string {
  const values = layout.keys.map((key) => `cow$old.${layout.storedKey(key)}`);
  return evaluate(`cow.mark_rekeyed(${hashOfKey(layout, values)}, cow$written_at)`);
}

/**
 * Takes a lock and returns a LockState. The strength `writers` only waits for whoever is writing, and NULL does nothing.
 *
 * A row that the session has written has a tuple to lock. Any other is locked by cow.lock_row(), and so is every key,
 * because a transaction that only shares the key may have done so before the tuple was there.
 */
export function addAcquireFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const changes = layout.object('changes');
  const thisRow = layout.matchKeys(
    ({ column }) => `written.${column}`,
    (_, index) => `$${index + 1}`,
  );
  const look = (locking: string): Lines => [
    `SELECT CASE WHEN ${VERSION} = cow$seen THEN 'seen' WHEN ${TRANSACTION} = pg_current_xact_id() THEN 'own'`,
    [`WHEN ${DELETED} THEN 'gone' ELSE 'moved' END`],
    `INTO cow$found FROM ${changes} AS written WHERE written.${SESSION} = cow$token AND ${thisRow}${locking};`,
  ];
  const keys = positionalKeys(layout.keys.length);
  const lockKeyAndLook = [
    ...when("cow$strength <> 'writers'", lockKey(layout, keys)),
    ...when(
      `cow$strength = 'writers' OR (cow$strength <> 'key share' AND NOT ${IS_READ_COMMITTED})`,
      ...awaitWriters(layout),
    ),
    "IF cow$strength IN ('no key update', 'update') THEN",
    look(' FOR NO KEY UPDATE'),
    "ELSIF cow$strength = 'share' THEN",
    look(' FOR SHARE'),
    'ELSE',
    look(''),
    'END IF;',
  ];
  unit.function({
    name: layout.name('acquire'),
    purpose: 'Locks a row against the other connections of the session, and says which version it found.',
    parameters: lockParameters(layout),
    returns: 'text',
    traits: definerTraits(plan, false),
    executors: plan.writers,
    declare: [`cow$token uuid := ${CURRENT_SESSION}`, 'cow$found text'],
    body: [
      ...when(
        "cow$wait <> 'wait' OR cow$strength IS NULL",
        ...when('cow$strength IS NULL', "RETURN 'seen';"),
        ...withoutWaiting(layout),
      ),
      ...when("cow$strength IN ('no key update', 'update')", evaluate(shareTable(table))),
      "IF cow$strength = 'no key update' AND cow$seen IS NOT NULL THEN",
      look(' FOR NO KEY UPDATE'),
      'ELSE',
      lockKeyAndLook,
      'END IF;',
      ...when(
        "cow$found = 'gone'",
        ...when(`cow.was_rekeyed(${hashOfKey(layout, keys)}, cow$seen)`, "RETURN 'rekeyed';"),
      ),
      "RETURN coalesce(cow$found, CASE WHEN cow$seen IS NULL THEN 'seen' ELSE 'gone' END);",
    ],
  });
}

function withoutWaiting(layout: Layout): Lines {
  const message = `could not obtain lock on row in relation "${layout.table.name}"`;
  return [
    "DECLARE cow$patience text := current_setting('lock_timeout');",
    'BEGIN',
    [
      "PERFORM set_config('lock_timeout', '2ms', true);",
      `cow$found := ${layout.object('acquire')}(${positionalKeys(layout.keys.length).join(', ')}, cow$seen, cow$strength, 'wait');`,
      "PERFORM set_config('lock_timeout', cow$patience, true);",
      'RETURN cow$found;',
    ],
    'EXCEPTION WHEN lock_not_available THEN',
    [
      ...when("cow$wait = 'skip locked'", "RETURN 'busy';"),
      `RAISE lock_not_available USING MESSAGE = ${literal(message)};`,
    ],
    'END;',
  ];
}

/** An insert waits for a version that is not committed yet, and fails if there is one that the snapshot cannot see. */
function awaitWriters(layout: Layout): Lines {
  const changes = layout.object('changes');
  return [
    `DECLARE cow$probe ${changes};`,
    'BEGIN',
    [
      `cow$probe.${SESSION} := cow$token; cow$probe.${DELETED} := true;`,
      ...layout.keys.map(({ column }, index) => `cow$probe.${column} := $${index + 1};`),
      `INSERT INTO ${changes} VALUES (cow$probe.*) ON CONFLICT DO NOTHING;`,
      "RAISE SQLSTATE 'CW000';",
    ],
    "EXCEPTION WHEN SQLSTATE 'CW000' THEN",
    'END;',
  ];
}

/** The session's version of a row that has moved, or NULL if the caller may not see it through the table or view. */
export function addLatestFunction(unit: Unit, relation: RelationModel, layout: Layout): void {
  const rows = overlay(relation, 'rows');
  const thisRow = layout.matchKeys(
    (key) => `latest.${key.hidden}`,
    (_, index) => `$${index + 1}`,
  );
  unit.function({
    name: partName(relation, 'latest'),
    purpose: "The session's latest version of a row, for a statement that has waited for it.",
    parameters: layout.keys.map(({ type }) => type),
    returns: rows,
    body: [
      `RETURN (SELECT COALESCE(latest.*) FROM ${rows} AS latest WHERE ${thisRow} AND latest.${VERSION} IS NOT NULL);`,
    ],
  });
}

/** A row of an updatable view is locked in the table behind it. */
export function addViewLocking(unit: Unit, view: RelationModel, layout: Layout): void {
  const parameters = lockParameters(layout);
  for (const part of layout.table.rowSecurity ? (['acquire', 'lock'] as const) : (['acquire'] as const)) {
    unit.function({
      name: partName(view, part),
      purpose: 'Locks the row in the table behind this view.',
      parameters,
      returns: 'text',
      language: 'sql',
      body: [`SELECT ${layout.object(part)}(${positionalKeys(parameters.length).join(', ')})`],
    });
  }
  addLatestFunction(unit, view, layout);
}
