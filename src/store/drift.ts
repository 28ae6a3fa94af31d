// Asks production what has become of the rows that a truth and an agent touched.

import { entryOf, groupBy, zip } from '../collections.js';
import { asText } from '../overlay/index.js';
import type { Database } from '../postgres/index.js';
import { transaction } from '../postgres/index.js';
import { identifier } from '../quote.js';
import type { Grounds, Moment, Recording, Shape, ShapeColumn, Value, Write } from '../recording/types.js';
import { instantOf } from '../scoring/compare/time.js';
import { follows } from '../scoring/conventions.js';
import { groundsOf, isDeciding } from '../scoring/drift/grounds.js';
import type { Parent, RowName, Touched } from '../scoring/drift/touched.js';
import { parentsOf, pick, rowId, touchedRows } from '../scoring/drift/touched.js';
import type { Drift, MovedRow } from '../scoring/drift/types.js';
import { Prompt } from '../scoring/noise/prompt.js';
import { hiddenDigest, holdsDigest, isHidden } from '../scoring/privacy/digests.js';
import { tableName } from '../scoring/rows/shapes.js';
import type { Fields } from '../scoring/types.js';
import type { TableNames } from '../scoring/unfit-rules.js';
import type { Lookup } from './lookup.js';
import { lookupOn } from './lookup.js';
import { isWrittenSince, readMoment } from './moments.js';
import { loadRecording } from './recording.js';
import { listTables } from './tables.js';

const KEYS_PER_LOOKUP = 1000;
/** New rows are looked for among those with the highest keys, so that no large table is read whole. */
const RECENT_ROWS = 5000;
const MAX_NEWCOMERS = 20;
const MAX_TWINS = 20;
const SAMPLE_ROWS = 100;

export interface DriftRequest {
  readonly truth: Recording;
  readonly agent?: Recording | undefined;
  /** The writes that the agent's session began with. Production does not have those rows as the sessions saw them. */
  readonly prepared: readonly Write[];
  readonly prompt?: string | undefined;
  /** Also look for new rows that neither touched, which reads more. */
  readonly withNewcomers: boolean;
}

type Place = Pick<Shape, 'schema' | 'table'>;

interface Seen {
  readonly values: Fields;
  readonly isNewer: boolean;
}

/** For an agent whose session is in the database. */
export async function readDrifts(
  db: Database,
  truths: readonly Recording[],
  agent: Recording,
  options: Pick<DriftRequest, 'prompt' | 'withNewcomers'>,
): Promise<Drift[]> {
  const isFork = agent.operations.some(({ inherited }) => inherited);
  const { operations, writes } = isFork ? await loadRecording(db, agent.session, { withInherited: true }) : agent;
  const prepared = writes.filter(({ operation }) => operations[operation]?.inherited);
  const drifts: Drift[] = [];
  for (const truth of truths) drifts.push(await readDrift(db, { ...options, truth, agent, prepared }));
  return drifts;
}

export function readDrift(db: Database, request: DriftRequest): Promise<Drift> {
  return transaction(
    db,
    async (client) => {
      await client.query(
        "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 1",
      );
      return new DriftReader(lookupOn(client), await readMoment(client), await listTables(client), request).read();
    },
    'snapshot',
  );
}

class DriftReader {
  private readonly truth: Map<string, Touched>;
  private readonly agent: Map<string, Touched>;
  private readonly prepared: Map<string, Touched>;
  private readonly grounds: Grounds;
  private readonly searched: Set<string>;
  private readonly prompt: Prompt;
  /** For each table, a row of it that the truth found there. */
  private readonly examples = new Map<string, Touched>();
  private readonly samples = new Map<string, Promise<Seen[] | undefined>>();

  constructor(
    private readonly lookup: Lookup,
    private readonly now: Moment,
    private readonly tables: readonly TableNames[],
    private readonly request: DriftRequest,
  ) {
    const { truth, agent, prepared, prompt } = request;
    this.truth = touchedRows(truth.writes);
    this.agent = touchedRows(agent?.writes ?? []);
    this.prepared = touchedRows(prepared);
    this.grounds = groundsOf(truth);
    this.searched = new Set([...this.grounds.searched, ...(agent ? groundsOf(agent).searched : [])]);
    this.prompt = new Prompt(prompt ?? truth.prompt);
    for (const row of this.truth.values()) if (row.before) this.examples.set(row.table, row);
  }

  async read(): Promise<Drift> {
    const touched = [...this.agent.values(), ...this.truth.values()];
    const isProductions = (id: string): boolean =>
      !this.prepared.has(id) && (this.truth.get(id) ?? this.agent.get(id))?.before !== null;
    const concerned = new Map<string, RowName & { place: Place }>(
      [
        ...touched.flatMap((row) => this.parentsOf(row)).map((parent) => [rowId(parent), parent] as const),
        ...touched.map((row) => [rowId(row), { ...row, place: row.shape }] as const),
      ].filter(([id]) => isProductions(id) && !holdsDigest(id)),
    );

    const rows = this.request.withNewcomers ? await this.twins() : [];
    let isBusy = false;
    const newcomers: MovedRow[] = [];
    for (const group of groupBy(concerned.values(), ({ table, key }) =>
      JSON.stringify([table, Object.keys(key)]),
    ).values()) {
      const [{ table, key, place }] = group;
      const names = Object.keys(key);
      for (let start = 0; start < group.length; start += KEYS_PER_LOOKUP)
        rows.push(...(await this.follow(place, names, group.slice(start, start + KEYS_PER_LOOKUP))));
      if (!this.request.withNewcomers) continue;
      const order = names.map((name) => `source.${identifier(name)} DESC`).join(', ');
      const columns = [...names, ...this.criteriaOf(table)];
      const recent = await this.select(place, columns, `ORDER BY ${order} LIMIT ${RECENT_ROWS}`);
      for (const { values } of recent?.filter(({ isNewer }) => isNewer) ?? []) {
        isBusy = true;
        const row = { table, key: pick(values, names), state: 'newer' } as const;
        const isUntouched =
          !this.truth.has(rowId(row)) && !this.agent.has(rowId(row)) && !this.prepared.has(rowId(row));
        if (isUntouched && this.criteriaOf(table).length > 0 && !this.isUnlike(table, values)) newcomers.push(row);
      }
    }
    return { rows, newcomers: newcomers.slice(0, MAX_NEWCOMERS), isBusy: isBusy || rows.length > 0 };
  }

  private parentsOf({ shape, before, after }: Touched): Parent[] {
    const set = Object.entries(after ?? {}).filter(([name, value]) => value !== before?.[name]);
    return parentsOf(shape, after ?? {}, this.tables).filter(({ column }) => set.some(([name]) => name === column));
  }

  private async follow(place: Place, names: string[], rows: readonly RowName[]): Promise<MovedRow[]> {
    const table = tableName(place);
    const columns = [...names, ...(this.examples.get(table)?.shape.columns.map(({ name }) => name) ?? [])];
    const tuples = rows.map((_, row) => `(${names.map((_, n) => `$${row * names.length + n + 1}`)})`);
    const condition = `WHERE (${names.map((name) => `source.${identifier(name)}`)}) IN (${tuples})`;
    const seen = await this.select(
      place,
      columns,
      condition,
      rows.flatMap(({ key }) => Object.values(key)),
    );
    const present = new Map(seen?.map((row) => [rowId({ table, key: pick(row.values, names) }), row]));
    return (seen ? rows : []).flatMap(({ key }): MovedRow[] => {
      const [own, now] = [this.truth, present].map((each) => each.get(rowId({ table, key }))) as [Touched?, Seen?];
      if (!now) return [{ table, key, state: 'gone' }];
      if (own) return this.compare(own, now.values);
      return now.isNewer ? [{ table, key, state: 'newer', isUnlike: this.isUnlike(table, now.values) }] : [];
    });
  }

  private compare({ table, key, shape, before, after }: Touched, now: Fields): MovedRow[] {
    const changed = shape.columns.filter((column) => column.name in now && !holds(column, before, now));
    if (changed.length === 0) return [];
    const deciding = changed.filter((column) => isDeciding(column, this.searched, this.prompt));
    const written = shape.columns.filter(
      ({ name }) => after && after[name] !== before?.[name] && !follows('stamp', name) && !follows('saveCounter', name),
    );
    if (written.length > 0 && written.every((column) => holds(column, after, now)))
      return [{ table, key, state: 'done' }];
    return [{ table, key, state: 'changed', deciding: deciding.map(({ name }) => name) }];
  }

  /** The truth's new rows that production has gained too. */
  private async twins(): Promise<MovedRow[]> {
    const rows: MovedRow[] = [];
    const inserts = [...this.truth.values()].filter(({ before, after }) => !before && after).slice(0, MAX_TWINS);
    for (const row of inserts) {
      const { table, key, shape, after } = row;
      const references = this.parentsOf(row).map(({ column }) => column);
      const telling = shape.columns
        .filter(
          ({ name, category }) =>
            references.includes(name) || (category === 'S' && String(shape.key) !== name && !follows('drawn', name)),
        )
        .map(({ name }) => name)
        .filter((name) => after?.[name] != null && !holdsDigest(after[name]));
      if (telling.length === 0) continue;
      const condition = `WHERE ${telling.map((name, n) => `source.${identifier(name)} = $${n + 1}`).join(' AND ')} LIMIT 10`;
      const seen = await this.select(shape, [], condition, Object.values(pick(after ?? {}, telling)));
      if (seen?.some(({ isNewer }) => isNewer)) rows.push({ table, key, state: 'done' });
    }
    return rows;
  }

  private criteriaOf(table: string): readonly string[] {
    return Object.hasOwn(this.grounds.criteria, table) ? (this.grounds.criteria[table] ?? []) : [];
  }

  private isUnlike(table: string, values: Fields): boolean {
    const { shape, before = null } = this.examples.get(table) ?? {};
    return (
      shape?.columns.some((column) => this.criteriaOf(table).includes(column.name) && !holds(column, before, values)) ??
      false
    );
  }

  /** A table in which every row seems newer was seeded anew, and then its times say nothing. */
  private async select(
    place: Place,
    wanted: readonly string[],
    rest: string,
    values: Value[] = [],
  ): Promise<Seen[] | undefined> {
    const rows = await this.query(place, wanted, rest, values);
    if (this.isOnSameServer || !rows?.some(({ isNewer }) => isNewer)) return rows;
    const sample = await entryOf(this.samples, tableName(place), () => this.query(place, [], `LIMIT ${SAMPLE_ROWS}`));
    return sample?.every(({ isNewer }) => isNewer) ? rows.map((row) => ({ ...row, isNewer: false })) : rows;
  }

  private get isOnSameServer(): boolean {
    return this.request.truth.asOf?.server === this.now.server;
  }

  /** On another server, as after a restore, only the times that the app keeps in a row can show that it is newer. */
  private async query(
    place: Place,
    wanted: readonly string[],
    rest: string,
    values: Value[] = [],
  ): Promise<Seen[] | undefined> {
    const { asOf, writes } = this.request.truth;
    const all = this.tables.find(({ schema, table }) => schema === place.schema && table === place.table)?.columns;
    if (!all) return undefined;
    const stamps = this.isOnSameServer
      ? []
      : all.filter((name) => follows('stamp', name) || follows('creationTime', name));
    const names = all.filter((name) => wanted.includes(name) || stamps.includes(name));
    const padded =
      this.examples
        .get(tableName(place))
        ?.shape.columns.flatMap(({ name, type }) => (type === 'character' ? name : [])) ?? [];
    const rows = await this.lookup<{ xmin: string; texts: Value[] }>(
      `SELECT source.xmin::text, ARRAY[${names.map((name) => asText({ baseType: padded.includes(name) ? 'bpchar' : '' }, `source.${identifier(name)}`))}]::text[] AS texts
       FROM ${identifier(place.schema)}.${identifier(place.table)} AS source ${rest}`,
      values,
    );
    const recordedAt = Date.parse(writes[0]?.writtenAt ?? '');
    return rows?.map(({ xmin, texts }) => {
      const fields: Fields = Object.fromEntries(zip(names, texts));
      const isStampedLater = stamps.some((name) => instantOf(fields[name] ?? '') > recordedAt);
      return { values: fields, isNewer: isStampedLater || isWrittenSince(xmin, asOf, this.now) };
    });
  }
}

/** A secret is taken to be as it was. */
function holds(column: ShapeColumn, recorded: Fields | null, now: Fields): boolean {
  const [then = null, value = null] = [recorded?.[column.name], now[column.name]];
  if (then === null || value === null) return then === value;
  if (holdsDigest(then) && !isHidden(then)) return true;
  return (isHidden(then) ? then : hiddenDigest(column, then)) === hiddenDigest(column, value);
}
