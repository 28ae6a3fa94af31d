// Recordings made by hand, for tests that need no database.

const CATEGORIES = { text: 'S', integer: 'N', bigint: 'N', numeric: 'N', 'double precision': 'N' };
const ALIASES = { serial: 'integer', timestamptz: 'timestamp with time zone' };

export const START = '2030-05-06T12:00:00.000Z';

/** `columns` maps each name to its type; `serial` has a default. `references` maps a column to `table.column`. */
export function shape(table, columns, { key = ['id'], references = {}, schema = 'public' } = {}) {
  return {
    schema,
    table,
    columns: Object.entries(columns).map(([name, written]) => {
      const type = ALIASES[written] ?? written;
      return { name, type, category: CATEGORIES[type] ?? 'U', hasDefault: written === 'serial' };
    }),
    key,
    foreignKeys: Object.entries(references).map(([column, target]) => {
      const [parent, referenced = 'id'] = target.split('.');
      return { columns: [column], schema, table: parent, referencedColumns: [referenced] };
    }),
  };
}

const rowOf = ({ columns }, values) =>
  columns.map(({ name }) => (Object.hasOwn(values, name) && values[name] !== null ? String(values[name]) : null));

export const insert = (table, values) => ({ shape: table, before: null, after: rowOf(table, values) });
export const remove = (table, values) => ({ shape: table, before: rowOf(table, values), after: null });
export const update = (table, before, changes) => ({
  shape: table,
  before: rowOf(table, before),
  after: rowOf(table, { ...before, ...changes }),
});

/** An operation is a write, a list of writes, or `{ label, statements, writes, at }`. */
export function recording(session, ...given) {
  const operations = given.map((each) => (Array.isArray(each) || each.shape ? { writes: [each].flat() } : each));
  return {
    session,
    operations: operations.map(({ label = null, statements = [], at = START }, n) => ({
      id: `${session}-${n + 1}`,
      label,
      startedAt: at,
      statements: statements.map((statement) => ({ milliseconds: 1, ...statement })),
      omittedStatements: 0,
    })),
    writes: operations.flatMap(({ writes = [], at = START }, operation) =>
      writes.map((write) => ({ ...write, operation, writtenAt: at })),
    ),
  };
}

export const truth = (...operations) => recording('truth', ...operations);
export const agent = (...operations) => recording('agent', ...operations);

export const issues = shape(
  'issues',
  {
    id: 'serial',
    parent_id: 'integer',
    title: 'text',
    state: 'text',
    priority: 'integer',
    updated_at: 'timestamptz',
  },
  { references: { parent_id: 'issues' } },
);
export const comments = shape(
  'comments',
  { id: 'serial', issue_id: 'integer', body: 'text' },
  { references: { issue_id: 'issues' } },
);
export const labels = shape(
  'labels',
  { issue_id: 'integer', label: 'text' },
  { key: ['issue_id', 'label'], references: { issue_id: 'issues' } },
);
export const watchers = shape('watchers', { issue_id: 'integer', user_id: 'integer' }, { key: [] });

export const issue = (id) => ({ id, title: `Issue ${id}`, state: 'open', updated_at: '2020-01-01 00:00:00+00' });
export const close = (id) => update(issues, issue(id), { state: 'closed' });
export const reopen = (id) => update(issues, { ...issue(id), state: 'closed' }, { state: 'open' });
