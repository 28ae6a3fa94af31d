import { CowproxyError } from '../errors.js';

/** Other harnesses show only an error's message. */
export function withRemedy(error: unknown): Error {
  if (!(error instanceof CowproxyError)) return error as Error;
  return new Error(`${error.message}. ${error.remedy}`);
}
