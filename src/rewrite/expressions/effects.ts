import type { Node, TransactionStmtKind } from 'libpg-query';
import type { Effects } from '../../contract/plan.js';
import { OPERATION_SETTING, SESSION_SETTING } from '../../contract/settings.js';
import { as, each, findAll, type NodeType, names, stringConstant, typeOf } from '../syntax/nodes.js';

export const NO_EFFECTS: Effects = { changesEnvironment: false, changesTemporary: false, labels: false };

/** `app.*` are the settings of apps wired to agent-cow, which the proxy can be told to honour. */
const WATCHED_SETTING =
  /^(search_path|role|session_authorization|client_encoding|standard_conforming_strings|session_replication_role|(default_)?transaction_isolation|(statement|idle_in_transaction_session)_timeout|cow\..*|app\.(session|operation)_id)$/;

const TRANSACTIONS: Partial<Record<TransactionStmtKind, Effects['transaction']>> = {
  TRANS_STMT_BEGIN: 'begin',
  TRANS_STMT_START: 'begin',
  TRANS_STMT_COMMIT: 'end',
  TRANS_STMT_ROLLBACK: 'end',
  TRANS_STMT_PREPARE: 'end',
  TRANS_STMT_ROLLBACK_TO: 'rewind',
};

const TEMPORARY_DDL: ReadonlySet<NodeType> = new Set([
  'CreateStmt',
  'CreateTableAsStmt',
  'CreateSeqStmt',
  'ViewStmt',
  'IndexStmt',
  'RenameStmt',
  'DropStmt',
  'DoStmt',
] as const);

export function effectsOfNode(node: Node): Effects {
  const settings = settingsSetBy(node);
  const discards = as(node, 'DiscardStmt')?.target;
  const changesTemporary =
    TEMPORARY_DDL.has(typeOf(node)) ||
    discards === 'DISCARD_TEMP' ||
    findAll(node, 'SelectStmt').some((select) => select.intoClause ?? select.larg?.intoClause);
  const deallocation = as(node, 'DeallocateStmt');
  const kind = as(node, 'TransactionStmt')?.kind;
  return {
    changesEnvironment:
      changesTemporary ||
      discards === 'DISCARD_ALL' ||
      maySerialize(node) ||
      settings.some(({ name }) => !name || WATCHED_SETTING.test(name)),
    changesTemporary,
    labels: settings.some(({ name }) => name === OPERATION_SETTING),
    bindsTo: settings.findLast(({ name }) => name === SESSION_SETTING)?.value,
    transaction: kind && TRANSACTIONS[kind],
    prepares: as(node, 'PrepareStmt')?.name,
    executes: findAll(node, 'ExecuteStmt')[0]?.name,
    deallocates: deallocation ? (deallocation.name ?? true) : discards === 'DISCARD_ALL' || undefined,
  };
}

/** BEGIN, SET TRANSACTION or SET SESSION CHARACTERISTICS, with the level under which no table is read directly. */
function maySerialize(node: Node): boolean {
  const options = as(node, 'TransactionStmt')?.options ?? as(node, 'VariableSetStmt')?.args;
  return each(options, 'DefElem').some(({ arg }) => stringConstant(arg) === 'serializable');
}

/** A setting has no name if that is computed, or in RESET ALL. */
export function settingsSetBy(node: Node): { name: string | undefined; value: string | undefined }[] {
  const set = as(node, 'VariableSetStmt');
  if (set) return [{ name: set.name?.toLowerCase(), value: stringConstant(set.args?.[0]) }];
  return findAll(node, 'FuncCall')
    .filter(({ funcname }) => names(funcname).at(-1) === 'set_config')
    .map(({ args }) => ({ name: stringConstant(args?.[0])?.toLowerCase(), value: stringConstant(args?.[1]) }));
}
