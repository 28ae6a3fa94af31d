// The PostgreSQL settings through which clients, the proxy and the overlay talk to one another.

/** Set by clients. Only the proxy reads them. */
export const SESSION_SETTING = 'cow.session';
export const LANE_SETTING = 'cow.lane';
export const OPERATION_SETTING = 'cow.operation';

/** The id of the bound session, or ''. The proxy defines it at startup on every connection, which arms the guard. */
export const TOKEN_SETTING = 'cow.token';

/** `<operation id> <label>`, or '' when each transaction is an operation of its own. */
export const LABELLING_SETTING = 'cow.labelling';

/** Defined at startup on connections that must never reach production. No SQL can make it undefined again. */
export const CONFINED_SETTING = 'cow.confined';

/** Defined at startup, for sql/runtime/7-budgets.sql. The quotas are in bytes. */
export const BUDGET_SETTINGS = {
  sequenceShare: 'cow.sequence_share',
  sessionQuotaBytes: 'cow.session_quota',
  totalQuotaBytes: 'cow.total_quota',
} as const;

/** SQLSTATE of the INFO message that a transaction's first write sends to the proxy. Its text is the operation id. */
export const FIRST_WRITE_SQLSTATE = 'CW001';

/** Under these a cast to text gives what the journal holds. */
export const CANONICAL_TEXT = [
  'DateStyle = ISO',
  'TimeZone = UTC',
  'IntervalStyle = postgres',
  'extra_float_digits = 1',
  'bytea_output = hex',
];

/** Headers, bookkeeping and index entries of one write. */
export const ROW_OVERHEAD_BYTES = 256;

/** Fewer rows than this are quicker one by one than as a set. */
export const SMALLEST_SET = 32;
