import { raising } from './refusal.js';

export type Strength = 'key share' | 'share' | 'no key update' | 'update';

export type Wait = 'wait' | 'nowait' | 'skip locked';

/**
 * What a lock found: the version that the statement saw, a newer one, none, none because the row has another key now,
 * one that the statement itself wrote, or (under SKIP LOCKED) a lock held by someone else.
 */
export type LockState = 'seen' | 'moved' | 'gone' | 'rekeyed' | 'own' | 'busy';

/** PostgreSQL would follow the row to its new key. */
export const RAISE_REKEYED = raising({
  code: '40001',
  message: 'could not lock a row whose key was changed by a concurrent update',
  hint: 'Try again.',
});

export function raiseAlreadyModified(action: 'updated' | 'deleted'): string {
  return raising({
    code: '27000',
    message: `tuple to be ${action} was already modified by an operation triggered by the current command`,
    hint: 'Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.',
  });
}
