import { setTimeout as sleep } from 'node:timers/promises';

/** Waits between the rounds of a loop. False if `signal` cut the wait short. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return sleep(milliseconds, true, { signal }).catch(() => false);
}
