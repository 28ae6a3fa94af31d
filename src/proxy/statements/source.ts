import { LRUCache } from 'lru-cache';
import type { Catalog } from '../../contract/catalog.js';
import type { Effects, Environment, Plan, Refusal } from '../../contract/plan.js';
import { effectsOf, mayBind, planStatement, Shape, splitStatements } from '../../rewrite/index.js';
import type { Raw } from '../../wire/body.js';
import { type Encoding, UTF8 } from '../../wire/encoding.js';
import type { Task } from '../backend/task.js';
import type { CatalogSource } from '../options.js';
import { LONG_SQL_CHARACTERS, type ParserThreads } from './parser-threads.js';
import * as refusals from './refusals.js';

/** An Environment with a string that stands for it. */
export interface KeyedEnvironment extends Environment {
  readonly key: string;
}

/** Temporary tables are kept track of even in production, in case the connection is bound later. */
const TEMPORARY = /\b(?:temp|temporary|pg_temp)\b/i;

/** Unreadable text is refused if it has to be read, so production gets it unless it plainly names a session. */
const NAMES_SESSION = /\b(?:cow\W+(?:session|lane)|app\W+session_id)\b/i;

const TRACEPARENT = /\/\*(?:[^*]*,)?\s*traceparent='\w{2}-([0-9a-f]{32})-/;
const KEYWORD = /^(?:[\s;]|--.*|\/\*[\s\S]*?\*\/)*([a-z]+|\S?)/i;
const QUERY_KEYWORDS = ['select', 'insert', 'update', 'delete', 'with'];
const PLANS_PER_STATEMENT = 8;
const MODELS_PER_SHAPE = 4;
const LONGEST_SHAPE = 2 ** 14;

/** Statements whose plans serve for others, by the keys of their shapes. The latest comes first. */
type Models = LRUCache<string, readonly { readonly sql: Sql; readonly shape: Shape }[]>;

/** One statement of a Source. */
export class Sql {
  /** Its first word in lower case, or '' if it is empty. */
  readonly keyword: string;
  private knownEffects: Effects | undefined;
  private catalog: Catalog | undefined;
  /** The latest first. */
  private plans: { readonly key: string; readonly plan: Plan; readonly knewWritten: boolean }[] = [];

  /** `offset` counts the characters before it in its Source. */
  constructor(
    readonly source: ClientText,
    readonly text: string,
    readonly offset: number,
    private readonly models?: Models,
  ) {
    this.keyword = KEYWORD.exec(text)?.[1]?.toLowerCase() ?? '';
  }

  /** A plan's own effects say more: they include those of the routines that it calls. */
  get effects(): Effects {
    this.knownEffects ??= effectsOf(this.text);
    return this.knownEffects;
  }

  /** Unlike `effects`, this parses no query. */
  get controlsTransaction(): boolean {
    return !QUERY_KEYWORDS.includes(this.keyword) && this.effects.transaction !== undefined;
  }

  /** Comes before the first look at `effects`, which would parse it on this thread. */
  *read(threads: ParserThreads): Task {
    if (this.text.length > LONG_SQL_CHARACTERS) this.knownEffects ??= yield* threads.run('effectsOf', this.text);
  }

  knownPlan(catalog: Catalog, environment: KeyedEnvironment, written: Environment['written']): Plan | undefined {
    if (catalog !== this.catalog) return undefined;
    return this.plans.find(({ key, plan, knewWritten }) => {
      if (key !== environment.key || knewWritten !== (written !== undefined)) return false;
      const { direct } = plan;
      return !direct || direct.possible.every((table) => direct.taken.includes(table) !== written?.has(table));
    })?.plan;
  }

  *plan(
    catalog: Catalog,
    keyed: KeyedEnvironment,
    written: Environment['written'],
    threads: ParserThreads,
  ): Task<Plan> {
    const known = this.knownPlan(catalog, keyed, written);
    if (known) return known;
    const isPlain = QUERY_KEYWORDS.includes(this.keyword) && this.text.length <= LONGEST_SHAPE;
    const shape = isPlain ? new Shape(this.text) : undefined;
    const models = (shape && this.models?.get(shape.key)) ?? [];
    const model = shape && models.find((each) => each.sql === this || each.shape.admits(shape));
    const theirs = model && model.sql !== this && (yield* model.sql.planAnew(catalog, keyed, written, threads));
    const refilled = theirs && model.shape.refill(theirs, shape);
    if (refilled) return this.keep(catalog, keyed, written, refilled);

    const plan = yield* this.planAnew(catalog, keyed, written, threads);
    if (shape?.hasLiterals && !model && !plan.refusal) {
      this.models?.set(shape.key, [{ sql: this, shape }, ...models].slice(0, MODELS_PER_SHAPE));
    }
    return plan;
  }

  private *planAnew(
    catalog: Catalog,
    keyed: KeyedEnvironment,
    written: Environment['written'],
    threads: ParserThreads,
  ): Task<Plan> {
    const known = this.knownPlan(catalog, keyed, written);
    if (known) return known;
    const environment = { ...keyed, written };
    const plan =
      this.text.length > LONG_SQL_CHARACTERS
        ? yield* threads.run('planStatement', [this.text, catalog, environment])
        : planStatement(this.text, catalog, environment);
    return this.keep(catalog, keyed, written, plan);
  }

  private keep(catalog: Catalog, keyed: KeyedEnvironment, written: Environment['written'], plan: Plan): Plan {
    const others = catalog === this.catalog ? this.plans.slice(0, PLANS_PER_STATEMENT) : [];
    this.catalog = catalog;
    this.plans = [{ key: keyed.key, plan, knewWritten: written !== undefined }, ...others];
    return plan;
  }
}

interface Reading {
  readonly traceOperations?: boolean;
  readonly sqlBytes: number;
}

/** The text of a Query or a Parse. It is parsed only when its statements are asked for. */
export class ClientText {
  readonly text: string;
  /** Why it cannot be parsed: decoding lost some of it, or it is too long. */
  readonly unreadable: Refusal | undefined;
  /** It has to be read even on its way to production. */
  readonly watched: boolean;
  /** It may be COPY FROM STDIN, which the grammar also lets be spelt STDOUT. */
  readonly mayCopy: boolean;
  readonly trace: string | undefined;
  /** All of it as one statement, which is what a Parse must hold. */
  readonly whole: Sql;
  private parsed: readonly Sql[] | undefined;

  constructor(raw: Raw, encoding: Encoding, { traceOperations, sqlBytes }: Reading, models?: Models) {
    const text = encoding.decode(raw);
    this.text = text;
    this.whole = new Sql(this, text, 0, models);
    if (raw.length > sqlBytes) this.unreadable = refusals.tooLong(raw.length, sqlBytes);
    else if (text.includes('\ufffd') && encoding.encode(text) !== raw)
      this.unreadable = refusals.unreadable(encoding.name);
    this.watched = this.unreadable ? NAMES_SESSION.test(text) : mayBind(text) || TEMPORARY.test(text);
    this.mayCopy = /\bstd(?:in|out)\b/i.test(text) && /\bcopy\b/i.test(text);
    this.trace = traceOperations ? TRACEPARENT.exec(text)?.[1] : undefined;
  }

  *statements(threads: ParserThreads): Task<readonly Sql[]> {
    if (this.unreadable) return [this.whole];
    if (this.parsed) return this.parsed;
    const isLong = this.text.length > LONG_SQL_CHARACTERS;
    const pieces = isLong ? yield* threads.run('splitStatements', this.text) : splitStatements(this.text);
    this.parsed = pieces.length === 1 ? [this.whole] : pieces.map(({ text, offset }) => new Sql(this, text, offset));
    return this.parsed;
  }
}

/** Stands in for the statement of a message that has none. */
export const NO_SQL = new ClientText('', UTF8, { sqlBytes: 0 }).whole;

/** The sources that all of a proxy's connections have seen lately, and with them their plans. */
export class SourceCache {
  private readonly sources = new LRUCache<string, ClientText>({
    max: 4000,
    maxSize: 4 * 2 ** 20,
    maxEntrySize: 2 ** 17,
    sizeCalculation: (_, key) => key.length + 1,
  });

  private readonly models: Models = new LRUCache({
    max: 2000,
    maxSize: 2 * 2 ** 20,
    sizeCalculation: (models) => models.reduce((size, { sql }) => size + sql.text.length, 0),
  });

  private catalog: Catalog | undefined;

  constructor(
    private readonly watcher: CatalogSource,
    private readonly reading: Reading,
  ) {}

  get(raw: Raw, encoding: Encoding): ClientText {
    const { watcher } = this;
    // Their plans would keep every earlier catalog alive.
    if (watcher.catalog !== this.catalog) for (const cache of [this.sources, this.models]) cache.clear();
    this.catalog = watcher.catalog;
    const key = encoding.name === 'UTF8' ? raw : `${encoding.name}\0${raw}`;
    let source = this.sources.get(key);
    if (!source) {
      source = new ClientText(raw, encoding, this.reading, this.models);
      this.sources.set(key, source);
    }
    return source;
  }
}
