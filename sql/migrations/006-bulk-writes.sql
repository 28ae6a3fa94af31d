-- The locks of a bulk write, many to a row. See runtime/2-locks.sql.
CREATE UNLOGGED TABLE cow.set_locks (hashes int8multirange NOT NULL, EXCLUDE USING gist (hashes WITH &&));

-- Others read a row before it is committed, when its TOAST chunks could go at any moment.
ALTER TABLE cow.set_locks ALTER hashes SET STORAGE PLAIN;

-- A statement must not have to step over all that its transaction's earlier ones have queued and deleted.
ALTER TABLE cow.pending ADD COLUMN statement_at timestamptz;
DROP INDEX cow.pending_by_statement;
CREATE INDEX pending_by_statement ON cow.pending (transaction_id, statement_at, level, phase);
