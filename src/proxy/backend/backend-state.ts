import assert from 'node:assert';
import { LABELLING_SETTING, TOKEN_SETTING } from '../../contract/settings.js';
import { identifier, literal } from '../../quote.js';
import { readFirstValue } from '../../wire/backend.js';
import type { Raw } from '../../wire/body.js';
import { type Encoding, encodingNamed, UTF8 } from '../../wire/encoding.js';
import type { Frame } from '../../wire/frames.js';
import type { KeyedEnvironment } from '../statements/source.js';
import { BOUND_SETTINGS, type SettingValue } from './bound-settings.js';
import type { Pipeline } from './pipeline.js';
import type { Step } from './request.js';
import type { Task } from './task.js';

// What may have changed, as bits.
const SETTINGS = 1;
const TEMPORARY = 2;

const ISOLATION_SETTINGS = ['transaction_isolation', 'default_transaction_isolation'];

const PROBED = [
  ...ISOLATION_SETTINGS,
  TOKEN_SETTING,
  LABELLING_SETTING,
  'search_path',
  'role',
  'session_authorization',
  'client_encoding',
  'standard_conforming_strings',
  'session_replication_role',
  ...BOUND_SETTINGS,
];

const TEMPORARY_NAMES =
  'SELECT relname FROM pg_catalog.pg_class WHERE relnamespace OPERATOR(pg_catalog.=) pg_catalog.pg_my_temp_schema()';

/**
 * The backend's settings and temporary relations. They are never simulated: whatever may change them puts them in
 * doubt, and the backend is asked before the next statement is planned.
 */
export class BackendState {
  /** The backend's own word, since a pooler makes up the one in BackendKeyData. */
  pid = 0;
  encoding: Encoding = UTF8;
  environment: KeyedEnvironment = { searchPath: '', role: '', temporary: [], key: '' };
  private readonly values = new Map<string, string>();
  private doubt = SETTINGS;
  /** What the open transaction changed, and its end or failure may change back. */
  private uncommitted = 0;

  /** `clientSettings` are those by which a client names its session and operation. */
  constructor(
    private readonly pipeline: Pipeline,
    private readonly clientSettings: readonly string[],
  ) {}

  get inDoubt(): boolean {
    return this.doubt !== 0;
  }

  get provisional(): boolean {
    return this.uncommitted !== 0;
  }

  get maySerialize(): boolean {
    return ISOLATION_SETTINGS.some((name) => this.get(name) === 'serializable');
  }

  get(name: string): string {
    return this.values.get(name) ?? '';
  }

  /** SHOW fails on a setting that was never defined. A start-up parameter would hide the role's own default. */
  define(): void {
    const calls = this.clientSettings.map(literal).map((name) => {
      return `pg_catalog.set_config(${name}, coalesce(pg_catalog.current_setting(${name}, true), ''), false)`;
    });
    const told = (row: Frame): void => {
      this.pid = Number(readFirstValue(row));
    };
    const outputs = ['pg_catalog.pg_backend_pid()', ...calls];
    this.pipeline.runOwn(`SELECT ${outputs.join(', ')}`, 'proxy', { listener: { told } });
  }

  /** A step is about to be executed. */
  expect({ effects, sql }: Step): void {
    if (effects.transaction === 'end' || effects.transaction === 'rewind') this.doubt |= this.uncommitted;
    if (!effects.changesEnvironment) return;
    // Reading pg_class takes a snapshot, after which SET TRANSACTION would fail, so it never follows a SET or BEGIN.
    const mayDrop = this.environment.temporary.length > 0 && !['set', 'reset', 'begin', 'start'].includes(sql.keyword);
    const changes = effects.changesTemporary || mayDrop ? SETTINGS | TEMPORARY : SETTINGS;
    this.doubt |= changes;
    this.uncommitted |= changes;
  }

  doubtTemporary(): void {
    this.doubt |= TEMPORARY;
    if (!this.pipeline.idle) this.uncommitted |= TEMPORARY;
  }

  /** The server said that no transaction is open. */
  transactionEnded(): void {
    this.doubt |= this.uncommitted;
    if (this.pipeline.idle) this.uncommitted = 0;
  }

  /** A ParameterStatus arrived, which also catches what a function changed. */
  reported({ name, value }: { name: string; value: Raw }): void {
    this.values.set(name, this.encoding.decode(value));
    this.derive(this.environment.temporary);
  }

  /** Asks the backend. SHOW takes no snapshot. */
  *probe(): Task {
    const { pipeline, doubt } = this;
    assert(!pipeline.head && !pipeline.aborted, 'the backend is probed once it has answered, and can run a statement');
    const shown = new Map<string, Raw>();
    const temporary: Raw[] = [];
    const ask = (sql: string, take: (value: Raw) => void) =>
      pipeline.runOwn(sql, 'proxy', { listener: { told: (row) => take(readFirstValue(row) ?? '') } });
    for (const name of doubt & SETTINGS ? [...PROBED, ...this.clientSettings] : []) {
      ask(`SHOW ${identifier(name)}`, (value) => shown.set(name, value));
    }
    if (doubt & TEMPORARY) ask(TEMPORARY_NAMES, (name) => temporary.push(name));
    pipeline.syncOwn();
    yield* pipeline.drain();

    this.doubt = 0;
    const clientEncoding = shown.get('client_encoding');
    if (clientEncoding) this.reported({ name: 'client_encoding', value: clientEncoding });
    for (const [name, value] of shown) this.values.set(name, this.encoding.decode(value));
    this.derive(doubt & TEMPORARY ? temporary.map(this.encoding.decode).sort() : this.environment.temporary);
  }

  /**
   * Sets them ahead of the client's next message, in the same write.
   * No Sync follows, so that the client's statement is skipped should one of them fail.
   */
  assign(assignments: readonly SettingValue[]): void {
    const { pipeline } = this;
    const { idle } = pipeline;
    assert(
      !pipeline.head && !pipeline.aborted,
      'settings are assigned once the backend has answered, and can run them',
    );
    const run = (sql: string) => pipeline.runOwn(this.encoding.encode(sql), 'proxy');
    // In a transaction of their own they neither roll back with the client's, nor put a DISCARD ALL in a pipeline.
    if (idle) run('BEGIN');
    else this.uncommitted |= SETTINGS;
    for (const [name, value] of assignments) {
      run(`SET ${pipeline.inTransactionBlock ? 'LOCAL ' : ''}${identifier(name)} TO ${literal(value)}`);
      this.values.set(name, value);
    }
    if (idle) run('COMMIT');
  }

  private derive(temporary: readonly string[]): void {
    // With SQL_ASCII on either side nothing is converted, and the other side's encoding is the best guess.
    const client = this.get('client_encoding');
    const encoding = client === 'SQL_ASCII' ? this.get('server_encoding') : client;
    if (encoding && encoding !== this.encoding.name) this.encoding = encodingNamed(encoding);

    const searchPath = this.get('search_path');
    const role = this.get(this.get('role') === 'none' ? 'session_authorization' : 'role');
    this.environment = { searchPath, role, temporary, key: JSON.stringify([searchPath, role, temporary]) };
  }
}
