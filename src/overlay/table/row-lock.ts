import { literal } from '../../quote.js';
import { hidden, hiddenKeys, overlay, partName, VERSION } from '../../rewrite/names.js';
import type { RelationModel } from '../model.js';
import { type Unit, when } from '../unit.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION, TRANSACTION } from './layout.js';
import { definerTraits, type TablePlan } from './table-plan.js';

/** Keys are positional, because their names are taken by columns. */
export function lockParameters({ keys }: Layout): string[] {
  return [...keys.map(({ type }) => type), 'cow$seen timestamptz', 'cow$strength text', 'cow$wait text'];
}

export function positionalKeys(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `$${index + 1}`);
}

/** Takes a lock and returns a LockState. The strength `writers` locks nothing, and only waits for whoever is writing. */
export function addAcquireFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const changes = layout.object('changes');
  const hashed = layout.keys.map(({ hashable }, index) => (hashable ? `$${index + 1}` : `$${index + 1}::text`));
  const thisRow = `written.${SESSION} = cow$token AND ${layout.matchKeys(
    ({ column }) => `written.${column}`,
    (_, index) => `$${index + 1}`,
  )}`;
  unit.function({
    name: layout.name('acquire'),
    parameters: lockParameters(layout),
    returns: 'text',
    traits: definerTraits(plan, false),
    executors: plan.writers,
    declare: [
      `cow$token uuid := ${CURRENT_SESSION}`,
      `cow$hash bigint := hash_record_extended(ROW(${hashed.join(', ')}), cow.session_lock_key(cow$token, ${table.oid}))`,
      `cow$probe ${changes}`,
      'cow$latest record',
    ],
    body: [
      "IF cow$strength = 'writers' THEN",
      ['NULL;'],
      "ELSIF cow$wait = 'wait' THEN",
      ['PERFORM cow.lock_row(cow$hash, cow$strength);'],
      'ELSIF NOT cow.try_lock_row(cow$hash, cow$strength) THEN',
      [
        ...when("cow$wait = 'skip locked'", "RETURN 'busy';"),
        `RAISE lock_not_available USING MESSAGE = ${literal(`could not obtain lock on row in relation "${table.name}"`)};`,
      ],
      'END IF;',
      '-- An insert waits for a version that is not committed yet, and fails if there is one that the snapshot cannot see.',
      ...when(
        "cow$strength = 'writers' OR (cow$strength <> 'key share' AND current_setting('transaction_isolation') NOT LIKE 'read%')",
        `cow$probe.${SESSION} := cow$token; cow$probe.${DELETED} := true;`,
        ...layout.keys.map(({ column }, index) => `cow$probe.${column} := $${index + 1};`),
        'BEGIN',
        [`INSERT INTO ${changes} VALUES (cow$probe.*) ON CONFLICT DO NOTHING;`, "RAISE SQLSTATE 'CW000';"],
        "EXCEPTION WHEN SQLSTATE 'CW000' THEN",
        'END;',
      ),
      `SELECT written.${VERSION} AS version, written.${DELETED} AS deleted, written.${TRANSACTION} AS writer INTO cow$latest`,
      `FROM ${changes} AS written WHERE ${thisRow};`,
      "RETURN CASE WHEN cow$latest.version IS NOT DISTINCT FROM cow$seen THEN 'seen'",
      [
        "WHEN cow$latest.writer = pg_current_xact_id() THEN 'own'",
        "WHEN NOT cow$latest.deleted THEN 'moved' ELSE 'gone' END;",
      ],
    ],
  });
}

/** What rewritten statements call. It reads the newer version with the caller's rights, through a table or a view. */
export function addLockFunction(unit: Unit, relation: RelationModel, layout: Layout): void {
  const rows = overlay(relation, 'rows');
  const [state, latest] = [hidden('state'), hidden('latest')];
  const keys = hiddenKeys(layout.keys.length);
  const thisRow = layout.matchKeys(
    (_, index) => `latest.${keys[index]}`,
    (_, index) => `$${index + 1}`,
  );
  unit.function({
    name: partName(relation, 'lock'),
    parameters: [...lockParameters(layout), `OUT ${state} text`, `OUT ${latest} ${rows}`],
    body: [
      ...when('cow$strength IS NULL', `${state} := 'seen';`, 'RETURN;'),
      `${state} := ${layout.object('acquire')}(${positionalKeys(keys.length).join(', ')}, cow$seen, cow$strength, cow$wait);`,
      ...when(
        `${state} = 'moved'`,
        `SELECT * INTO ${latest} FROM ${rows} AS latest WHERE ${thisRow} AND latest.${VERSION} IS NOT NULL;`,
        ...when('NOT FOUND', `${state} := 'gone';`),
      ),
    ],
  });
}
