import pg from 'pg';
import { CowproxyError } from '../errors.js';
import { INSUFFICIENT_PRIVILEGE, sqlstate } from './sqlstate.js';

/** Explains why `client` could not connect. */
export function unreachable(cause: NodeJS.ErrnoException, { host, port, user, database }: pg.Client): CowproxyError {
  const failure = (message: string, remedy: string): CowproxyError =>
    new CowproxyError('unavailable', message, remedy, { cause });
  // The driver fails by itself, with no SQLSTATE, if SCRAM is asked for and the URL has no password.
  if (sqlstate(cause)?.startsWith('28') || cause.message.startsWith('SASL')) {
    return failure(
      `PostgreSQL at ${host}:${port} refused user "${user}": ${cause.message}`,
      'Check the user and password in --upstream, and that pg_hba.conf admits them.',
    );
  }
  if (sqlstate(cause) === '3D000') {
    return failure(
      `PostgreSQL at ${host}:${port} has no database "${database}"`,
      "End the --upstream URL with the name of the app's database.",
    );
  }
  return failure(
    // A host with several addresses fails with an AggregateError, which has a code and no message.
    `cannot connect to PostgreSQL at ${host}:${port}: ${cause.message || cause.code}`,
    'Check that the server is running, and the host, port and sslmode in --upstream.',
  );
}

/** The error as a user should hear of it, or undefined if it is neither ours nor the database's. */
export function explainDatabaseError(cause: unknown): CowproxyError | undefined {
  if (cause instanceof CowproxyError) return cause;
  if (!(cause instanceof Error)) return undefined;
  const failure = (message: string, remedy: string): CowproxyError =>
    new CowproxyError('unavailable', message, remedy, { cause });
  const code = sqlstate(cause);
  if (isDisconnection(cause)) {
    return failure(
      `no connection to PostgreSQL: ${cause.message || (cause as NodeJS.ErrnoException).code}`,
      'Check that the server is running, then try again.',
    );
  }
  if (code === INSUFFICIENT_PRIVILEGE)
    return failure(cause.message, 'Put the role that ran "cowproxy install" in --upstream.');
  if (code === undefined) return undefined;
  return failure(`PostgreSQL reported: ${cause.message} (${code})`, 'Run "cowproxy doctor" to check the database.');
}

function isDisconnection(error: NodeJS.ErrnoException): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|57P0|53300)/.test(error.code ?? '');
  // The driver gives its own connection errors no code.
  return (
    /^(ECONNREFUSED|ECONNRESET|ETIMEDOUT|EHOSTUNREACH|ENOTFOUND|EAI_AGAIN)$/.test(error.code ?? '') ||
    /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered)/.test(error.message)
  );
}
