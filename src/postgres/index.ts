export { connect, createClient, createPool, type Database, type Queryable, urlOf, withClient } from './connection.js';
export { explainDatabaseError } from './failures.js';
export { type Protection, readProtection } from './protection.js';
export { readSql, readSqlFolder } from './sql-files.js';
export { INSUFFICIENT_PRIVILEGE, isBadData, isBusy, LOCK_NOT_AVAILABLE, sqlstate } from './sqlstate.js';
export { BEGIN, inTransaction, transaction } from './transaction.js';
export { requireReachable } from './upstream.js';
