import pg from 'pg';

export const INSUFFICIENT_PRIVILEGE = '42501';
export const LOCK_NOT_AVAILABLE = '55P03';
const DEADLOCK = '40P01';

export function sqlstate(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Another transaction's locks were in the way. */
export function isBusy(error: unknown): boolean {
  return sqlstate(error) === LOCK_NOT_AVAILABLE || sqlstate(error) === DEADLOCK;
}

/** A value that its type rejects (class 22), or a violated constraint (class 23). */
export function isBadData(error: unknown): boolean {
  return /^2[23]/.test(sqlstate(error) ?? '');
}
