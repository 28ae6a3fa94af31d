import { CowproxyError } from '../errors.js';
import { currentLease } from './lease.js';

/**
 * Runs one tool call as one operation of the current lease, or of the trial that `cowproxy eval` started this process
 * for. Elsewhere it only runs `work`. A lane has one label at a time, so finish one call before starting the next.
 */
export async function labelOperation<T>(label: string, work: () => T | Promise<T>): Promise<T> {
  const lease = currentLease();
  if (lease) return lease.operation(label, work);
  const url = process.env.COW_LABEL_URL;
  if (!url) return work();
  await send(url, label);
  try {
    return await work();
  } finally {
    await send(url, '');
  }
}

async function send(url: string, body: string): Promise<void> {
  const refuse = (reason: string, cause?: unknown): never => {
    const remedy = 'COW_LABEL_URL works only on the machine that runs "cowproxy eval", and until the trial ends.';
    throw new CowproxyError('unavailable', `cannot label the operation: ${reason}`, remedy, { cause });
  };
  const response = await fetch(url, { method: 'POST', body }).catch((error: Error) => refuse(error.message, error));
  if (!response.ok) refuse(await response.text());
}
