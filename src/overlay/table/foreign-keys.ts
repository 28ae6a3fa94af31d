// Foreign keys, as constraint triggers on the stages of both tables. Their messages are PostgreSQL's.

import { identifier, literal, qualified, textArray } from '../../quote.js';
import type { Strength } from '../../rewrite/latest-row.js';
import { VERSION } from '../../rewrite/names.js';
import { raising, unsupported } from '../../rewrite/refusal.js';
import type { ForeignKeyModel, ReferentialAction } from '../model.js';
import { type Lines, type Unit, when } from '../unit.js';
import { defaultOf } from './defaults.js';
import { CURRENT_SESSION, differ, type Layout, shownKey } from './layout.js';
import { addConstraintTrigger, commandsWithTriggers } from './stage.js';
import { definerTraits, type TablePlan } from './table-plan.js';

type Side = 'child' | 'parent';

export function triggerNames({ oid }: ForeignKeyModel): Record<'check' | 'checkUpdate' | 'DELETE' | 'UPDATE', string> {
  const name = (suffix: string): string => `RI_ConstraintTrigger_${suffix}_${oid}`;
  return { DELETE: name('a_delete'), UPDATE: name('a_update'), check: name('c_insert'), checkUpdate: name('c_update') };
}

class Reference {
  readonly child: TablePlan | undefined;
  readonly parent: TablePlan | undefined;

  constructor(
    readonly key: ForeignKeyModel,
    readonly plan: TablePlan,
  ) {
    if (key.hasPeriod) unsupported(`check foreign key "${key.name}"`, 'It has a PERIOD.');
    this.child = plan.planOf(key.child);
    this.parent = plan.planOf(key.parent);
  }

  columns(side: Side): string[] {
    return this.key.pairs.map((pair) => pair[side]);
  }

  values(side: Side, row: string): string[] {
    return this.columns(side).map((column) => `${row}.${identifier(column)}`);
  }

  /** `other` holds the child's values, unless `otherSide` says that it is a row of the parent too. */
  join(parent: string, other: string, otherSide: Side = 'child'): string {
    return this.key.pairs
      .map((pair) => `${parent}.${identifier(pair.parent)} ${pair.operator} ${other}.${identifier(pair[otherSide])}`)
      .join(' AND ');
  }

  /** A table that no session can change is read directly. */
  rowsOf(side: Side): string {
    const direct = side === 'parent' ? this.key.parentName : this.plan.model.relations.get(this.key.child);
    return this[side]?.layout.rowType ?? qualified(direct ?? this.key.parentName);
  }

  /** Runs `then` if a row matches, once it is locked against deletion and its latest version still matches. */
  ifLockedRow(side: Side, condition: string, then: Lines): Lines {
    const layout = this[side]?.layout;
    const stillThere = layout ? `${layout.acquire('cow$found', 'key share')} = 'seen'` : 'true';
    return [
      'LOOP',
      [
        `SELECT * INTO cow$found FROM ${this.rowsOf(side)} AS cow$${side} WHERE ${condition};`,
        'EXIT WHEN NOT FOUND;',
        ...when(stillThere, ...then),
      ],
      'END LOOP;',
    ];
  }

  mark(parentRow: string, side: Side): string {
    const parent = this.parent?.layout;
    const values = this.columns('parent').map(
      (column) => `${parentRow}.${identifier(column)}${parent?.column(column).hashable ? '' : '::text'}`,
    );
    const seed = `cow.session_lock_key(${CURRENT_SESSION}, ${this.key.oid})`;
    return `PERFORM cow.mark_reference(hash_record_extended(ROW(${values.join(', ')}), ${seed}), ${side === 'parent'});`;
  }
}

/** On the child's stage: the parent must exist. */
export function addReferenceCheck(unit: Unit, plan: TablePlan, key: ForeignKeyModel): void {
  const { layout, table } = plan;
  const reference = new Reference(key, plan);
  const values = reference.values('child', 'NEW');
  const violate = (detail: string): string =>
    layout.violate(
      '23503',
      `insert or update on table "${table.name}" violates foreign key constraint "${key.name}"`,
      detail,
      { constraint: key.name },
    );
  const stillRefers = reference
    .values('child', 'cow$child')
    .map((value, index) => `${value}::text = ${values[index]}::text`);
  unit.function({
    name: layout.name(`check_${key.oid}`),
    returns: 'trigger',
    traits: definerTraits(plan, false),
    executors: [],
    declare: ['cow$found record'],
    body: [
      ...(key.matchFull
        ? when(
            `num_nulls(${values.join(', ')}) BETWEEN 1 AND ${values.length - 1}`,
            violate(literal('MATCH FULL does not allow mixing of null and nonnull key values.')),
          )
        : []),
      ...when(`num_nulls(${values.join(', ')}) > 0`, 'RETURN NULL;'),
      ...reference.ifLockedRow('parent', reference.join('cow$parent', 'NEW'), [
        reference.mark('cow$found', 'child'),
        'RETURN NULL;',
      ]),
      '-- By now the row may be gone, or refer to something else.',
      ...when(
        `EXISTS (SELECT FROM ${layout.rowType} AS cow$child WHERE ${stillRefers.join(' AND ')})`,
        violate(
          `'Key ' || ${shownKey(reference.columns('child'), values)} || ${literal(` is not present in table "${key.parentName.name}".`)}`,
        ),
      ),
      'RETURN NULL;',
    ],
  });
  const names = triggerNames(key);
  const call = layout.object(`check_${key.oid}`);
  addConstraintTrigger(unit, layout, names.check, 'INSERT', key, call);
  addConstraintTrigger(
    unit,
    layout,
    names.checkUpdate,
    'UPDATE',
    key,
    call,
    differ(reference.columns('child'), 'OLD', 'NEW'),
  );
}

/** On the parent's stage: ON DELETE and ON UPDATE. */
export function addReferentialActions(unit: Unit, plan: TablePlan, key: ForeignKeyModel): void {
  const { layout } = plan;
  const reference = new Reference(key, plan);
  const { child } = reference;
  unit.function({
    name: layout.name(`action_${key.oid}`),
    returns: 'trigger',
    traits: definerTraits(
      child ?? plan,
      [key.onDelete, key.onUpdate].some((action) => 'cnd'.includes(action)),
    ),
    executors: [],
    owner: child?.owner,
    declare: [
      'cow$found record',
      'cow$level integer := pg_trigger_depth() - 1',
      ...(child ? [`cow$old ${child.layout.rowType}`, `cow$new ${child.layout.rowType}`] : []),
    ],
    body: [
      reference.mark('OLD', 'parent'),
      "IF TG_OP = 'DELETE' THEN",
      act(reference, 'DELETE', key.onDelete),
      'ELSE',
      act(reference, 'UPDATE', key.onUpdate),
      'END IF;',
      'RETURN NULL;',
    ],
  });
  for (const [event, action] of [
    ['DELETE', key.onDelete],
    ['UPDATE', key.onUpdate],
  ] as const) {
    // Only the check of NO ACTION can be deferred.
    const timing = action === 'a' ? key : { deferrable: false, deferred: false };
    const condition = event === 'UPDATE' ? differ(reference.columns('parent'), 'OLD', 'NEW') : undefined;
    addConstraintTrigger(
      unit,
      layout,
      triggerNames(key)[event],
      event,
      timing,
      layout.object(`action_${key.oid}`),
      condition,
    );
  }
}

function act(reference: Reference, event: 'DELETE' | 'UPDATE', action: ReferentialAction): Lines {
  const { child, key, plan } = reference;
  if (action === 'a' || action === 'r') return forbidChildren(reference, action);
  if (!child) {
    const hint = 'A session cannot change that table.';
    const raise = raising({
      code: '0A000',
      message: `cannot carry out foreign key "${key.name}" of "${plan.table.name}" in a cowproxy session`,
      hint,
    });
    return reference.ifLockedRow('child', reference.join('OLD', 'cow$child'), [`PERFORM ${raise};`]);
  }
  const command = event === 'DELETE' && action === 'c' ? 'DELETE' : 'UPDATE';
  const pairs =
    command === 'DELETE' ? [] : key.pairs.filter(({ clearedOnDelete }) => clearedOnDelete || event === 'UPDATE');
  const newValue = (pair: (typeof pairs)[number]): string =>
    action === 'c'
      ? `NEW.${identifier(pair.parent)}`
      : action === 'd'
        ? (defaultOf(child, child.layout.column(pair.child)) ?? 'NULL')
        : 'NULL';
  const assigned = command === 'DELETE' ? 'NULL' : textArray(pairs.map((pair) => pair.child));
  const fire = literal(child.layout.name('fire'));
  return [
    commandsWithTriggers(child, 'before statement').includes(command) &&
      `PERFORM cow.fire(${fire}, 'before statement', '${command}', NULL, '{}');`,
    ...eachChild(reference, child.layout, command === 'DELETE' ? 'update' : 'no key update', [
      'cow$new := cow$old;',
      ...pairs.map((pair) => `cow$new.${identifier(pair.child)} := ${newValue(pair)};`),
      `PERFORM ${child.layout.object('write')}('${command}', cow$old, cow$new, ${assigned}, cow$level, 'cascade');`,
    ]),
    commandsWithTriggers(child, 'after statement').includes(command) &&
      `PERFORM cow.enqueue(cow$level, 'after statement', ${fire}, '${command}', NULL, NULL);`,
    // The default may be the very key that is going.
    ...(action === 'd' ? forbidChildren(reference, 'a') : []),
  ];
}

function eachChild(reference: Reference, layout: Layout, strength: Strength, body: Lines): Lines {
  const children = `FROM ${layout.rowType} AS cow$child WHERE ${reference.join('OLD', 'cow$child')}`;
  const sameRow = layout.matchKeys(
    (key) => `cow$child.${key.hidden}`,
    (key) => `cow$old.${key.hidden}`,
  );
  return [
    '<<children>>',
    `FOR cow$old IN SELECT * ${children} LOOP`,
    [
      `WHILE ${layout.acquire('cow$old', strength)} <> 'seen' LOOP`,
      [
        `SELECT * INTO cow$found ${children} AND ${sameRow} AND cow$child.${VERSION} IS NOT NULL;`,
        'CONTINUE children WHEN NOT FOUND;',
        'cow$old := cow$found;',
      ],
      'END LOOP;',
      ...body,
    ],
    'END LOOP;',
  ];
}

function forbidChildren(reference: Reference, action: 'a' | 'r'): Lines {
  const { key, plan } = reference;
  const child = plan.model.relations.get(key.child) ?? plan.table;
  const isRestricting = action === 'r' && plan.model.serverVersion >= 180000;
  const message = `update or delete on table "${plan.table.name}" violates ${isRestricting ? 'RESTRICT setting of ' : ''}foreign key constraint "${key.name}" on table "${child.name}"`;
  const detail = `'Key ' || ${shownKey(reference.columns('parent'), reference.values('parent', 'OLD'))} || ${literal(` is ${isRestricting ? '' : 'still '}referenced from table "${child.name}".`)}`;
  const isReplaced = `EXISTS (SELECT FROM ${reference.rowsOf('parent')} AS cow$parent WHERE ${reference.join('cow$parent', 'OLD', 'parent')})`;
  return reference.ifLockedRow('child', reference.join('OLD', 'cow$child'), [
    action === 'a' && `EXIT WHEN ${isReplaced};`,
    `PERFORM cow.violate('${isRestricting ? '23001' : '23503'}', ${child.oid}, ${literal(key.name)}, NULL, ${literal(message)}, ${detail});`,
  ]);
}
